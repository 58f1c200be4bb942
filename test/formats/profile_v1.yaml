# A right hand, as `hand-retarget init` found it. docs/robots.md explains each key.
format_version: 1
vector_scale: 1.18  # Its length over a human hand's. Only vector mode uses it.
namings:
  - prefixes: {right: [""]}
    palm: "hand_base_link"
    fingers:
      thumb: {end: "thumb_distal", tip: "thumb_tip"}
      index: {end: "index_intermediate", tip: "index_tip"}
      middle: {end: "middle_intermediate", tip: "middle_tip"}
      ring: {end: "ring_intermediate", tip: "ring_tip"}
      little: {end: "pinky_intermediate", tip: "pinky_tip"}
    poses:  # Each motor in the open hand and in the fist.
      "thumb_proximal_yaw_joint": [0.0, 1.308]
      "thumb_proximal_pitch_joint": [0.0, 0.6]  # 2 coupled joints
      "index_proximal_joint": [0.0, 1.47]  # 1 coupled joint
      "middle_proximal_joint": [0.0, 1.47]  # 1 coupled joint
      "ring_proximal_joint": [0.0, 1.47]  # 1 coupled joint
      "pinky_proximal_joint": [0.0, 1.47]  # 1 coupled joint
    # The fingers that the thumb seeks in a pinch. It cannot touch the middle, ring, little, and goes as near as it
    # can.
    pinches: [index, middle, ring, little]
    # 9 pairs of links can meet, and are kept apart. Name here any that may overlap.
    ignore_collisions: []
