"""Users' recordings of human hands and bodies.

Each format's reader gives a `RawRecording`, as its file states it. That type stays in this folder: `hands`, `bodies`
and `operators` turn it into an `Episode`.
"""
