# The two fields that are read. This cannot talk to a real controller manager.
string name
string state
