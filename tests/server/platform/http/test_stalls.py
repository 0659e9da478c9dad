from relay.server.platform.http.stalls import BUFFERED_BYTES, Stalls


class Client:
    dropped = False

    def abort(self):
        self.dropped = True


def test_past_the_bound_the_heaviest_tenant_loses_its_longest_stalled_client():
    stalls, (other, resumed, first, second, third) = Stalls(), (clients := [Client() for _ in range(5)])
    third_of_it = BUFFERED_BYTES // 3
    stalls.begin(other, "other", third_of_it)
    stalls.begin(resumed, "noisy", third_of_it)
    stalls.end(resumed)
    for client in (first, second, third):
        stalls.begin(client, "noisy", third_of_it)
    assert [each for each in clients if each.dropped] == [first]
