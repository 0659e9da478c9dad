// The calls of the console's `client`. Each finds its route in `Routes` by its method and path.

declare namespace Api {
  type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

  type SegmentFits<Given, Wanted> = Wanted extends `{${string}}` ? true : Given extends Wanted ? true : false;

  type Fits<Given, Wanted> = Wanted extends `${infer Head}/${infer Rest}`
    ? Given extends `${infer GivenHead}/${infer GivenRest}`
      ? SegmentFits<GivenHead, Head> extends true
        ? Fits<GivenRest, Rest>
        : false
      : false
    : Given extends `${string}/${string}`
      ? false
      : SegmentFits<Given, Wanted>;

  /** Such as `Route<"GET /relay/v1/needs">`. It is `never` if the relay has no such route. */
  type Route<Call extends string> = Call extends unknown
    ? { [Key in keyof Routes]: Fits<Call, Key> extends true ? Routes[Key] : never }[keyof Routes]
    : never;

  type Existing<Call extends string> = [Route<Call>] extends [never] ? { "no such route": Call } : unknown;

  /** A parameter that is null is not sent. */
  type Query<Call extends string> = OrNull<Route<Call>["query"]>;
  type OrNull<Fields> = {
    [Name in keyof Fields]: Fields[Name] | (undefined extends Fields[Name] ? null : never);
  };

  interface Options<Query, Body> {
    query?: Query;
    body?: Body;
    data?: ArrayBuffer;
    /** How many uploads share the line, this one included. */
    sharing?: number;
    signal?: AbortSignal;
    /** How many milliseconds the answer may pause once it has begun. */
    silence?: number;
  }

  type Write<Start extends string> = <const Path extends `/${string}` | "">(
    path: Path & Existing<`${Start}${Path}`>,
    ...body: undefined extends Route<`${Start}${Path}`>["body"]
      ? [body?: Route<`${Start}${Path}`>["body"]]
      : [body: Route<`${Start}${Path}`>["body"]]
  ) => Promise<Route<`${Start}${Path}`>["answer"]>;

  interface Client<Prefix extends string = ""> {
    get: <const Path extends `/${string}` | "">(
      path: Path & Existing<`GET ${Prefix}${Path}`>,
      query?: Query<`GET ${Prefix}${Path}`>,
    ) => Promise<Route<`GET ${Prefix}${Path}`>["answer"]>;
    post: Write<`POST ${Prefix}`>;
    put: Write<`PUT ${Prefix}`>;
    patch: Write<`PATCH ${Prefix}`>;
    delete: Write<`DELETE ${Prefix}`>;
    /** For an answer that may take any time, so long as it keeps coming. */
    send: <Verb extends Method, const Path extends `/${string}` | "">(
      method: Verb,
      path: Path & Existing<`${Verb} ${Prefix}${Path}`>,
      options?: Options<Query<`${Verb} ${Prefix}${Path}`>, Route<`${Verb} ${Prefix}${Path}`>["body"]>,
    ) => Promise<Response>;
  }

  type RoomClient = Client<`/relay/v1/rooms/${string}`>;
}
