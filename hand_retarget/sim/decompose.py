"""Split a mesh into convex parts with CoACD: an `.npz` on standard input, and an `.npy` on standard output.

This is a program of its own because CoACD brings its own OpenMP, cannot be interrupted, and may crash on a bad mesh.
"""

from __future__ import annotations

import io
import sys

import numpy as np

if __name__ == "__main__":
    import coacd

    mesh = np.load(io.BytesIO(sys.stdin.buffer.read()))
    coacd.set_log_level("off")
    # A tenth of the default search gives as good a fit, with a few more parts.
    parts = coacd.run_coacd(
        coacd.Mesh(mesh["vertices"], mesh["faces"]),
        resolution=1000,
        mcts_nodes=8,
        mcts_iterations=20,
        mcts_max_depth=2,
        seed=0,
    )
    # Each row is a part's number and one of its vertices.
    rows = np.vstack([np.insert(vertices, 0, part, axis=1) for part, (vertices, _) in enumerate(parts)])
    output = io.BytesIO()
    np.save(output, rows)
    sys.stdout.buffer.write(output.getvalue())
