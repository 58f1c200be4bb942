"""Rules that decide whether a message comes from the operator. They do no input or output, and are told the time.

A guard is `locked` while a real hand or arm is enabled. It then admits a newcomer only when `accept` is called.
"""
