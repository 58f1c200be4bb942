import pytest

from hand_retarget.trackers.bridge import Connection, Sink


@pytest.fixture
def start():
    """Start a bridge. Return it, and a list that fills with its samples that hold a hand."""
    bridges = []

    def run(kind, **connection):
        samples = []
        bridge = kind(Connection(**connection), Sink(lambda sample: sample.hands and samples.append(sample)))
        bridge.thread.start()
        bridges.append(bridge)
        return bridge, samples

    yield run
    for bridge in bridges:
        assert bridge.thread.is_alive()
        bridge.close()
        bridge.thread.join(60)
        assert not bridge.thread.is_alive()
