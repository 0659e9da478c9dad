import java.io.ByteArrayInputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.charset.StandardCharsets;

/** Posts each line of its input, framed in each way by turns, then gets the same URL. Prints the answers. */
public class Gateway {
    public static void main(String[] arguments) throws Exception {
        var client = HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build();
        var base = HttpRequest.newBuilder(URI.create(arguments[0]))
            .header("Authorization", "Bearer " + System.getenv("TOKEN"));
        int turn = 0;
        for (String line : new String(System.in.readAllBytes(), StandardCharsets.UTF_8).split("\n")) {
            byte[] body = line.getBytes(StandardCharsets.UTF_8);
            var sized = BodyPublishers.ofByteArray(body);
            var chunked = BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(body));
            var post = base.copy().header("Content-Type", "application/json");
            print(client, post.expectContinue(turn % 4 >= 2).POST(turn % 2 == 0 ? sized : chunked));
            turn++;
        }
        print(client, base);
    }

    static void print(HttpClient client, HttpRequest.Builder request) throws Exception {
        System.out.writeBytes(client.send(request.build(), BodyHandlers.ofByteArray()).body());
        System.out.println();
    }
}
