import threading

from hand_retarget.core.files import writing


def test_two_threads_that_write_one_path_each_have_their_own_draft(tmp_path):
    both_writing = threading.Barrier(2, timeout=60)

    def write(letter):
        with writing(tmp_path / "file") as stream:
            stream.write(letter * 100_000)
            both_writing.wait()
            stream.write(letter * ord(letter))
        written.append(letter)

    threads = [threading.Thread(target=write, args=[letter]) for letter in (b"a", b"b")]
    written = []
    for action in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            action(thread)
    assert sorted(written) == [b"a", b"b"] and [path.name for path in tmp_path.iterdir()] == ["file"]
    assert (tmp_path / "file").read_bytes() in (b"a" * 100_097, b"b" * 100_098)
