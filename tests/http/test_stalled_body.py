def test_a_body_that_stalls_is_dropped_after_ten_seconds_and_stores_nothing(stalled_request):
    room, ending = stalled_request
    sent, waited = ending.result()
    assert sent == b"" or sent.startswith(b"HTTP/1.1 400 ")
    assert waited > 9.5
    assert room.entries()["entries"] == []
