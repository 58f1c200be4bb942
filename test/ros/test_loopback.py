"""Fast DDS passes over a profile that it cannot read, and would then speak on every network."""

import psutil


def test_the_tests_nodes_listen_only_on_loopback(start_node):
    node = start_node().await_output("Waiting")
    sockets = psutil.Process(node.process.pid).net_connections("inet")
    assert {one.laddr.ip for one in sockets} == {"127.0.0.1"}
