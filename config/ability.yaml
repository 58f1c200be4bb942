# The PSYONIC Ability hand, with dex-urdf's link names. Give your own copy of its URDF.
vector_scale: 1.0
namings:
  - palm: base
    fingers:
      thumb: {end: thumb_L2, tip: thumb_tip}
      index: {end: index_L2, tip: index_tip}
      middle: {end: middle_L2, tip: middle_tip}
      ring: {end: ring_L2, tip: ring_tip}
      little: {end: pinky_L2, tip: pinky_tip}
