# The LEAP hand, with dex-urdf's link names. Give your own copy of its URDF.
vector_scale: 1.6
namings:
  - prefixes: {right: [""]}
    palm: palm_lower
    wrist_offset: [-0.1654, -0.0378, -0.0163]
    fingers:
      thumb: {end: thumb_fingertip, tip: thumb_tip_head}
      index: {end: fingertip, tip: index_tip_head}
      middle: {end: fingertip_2, tip: middle_tip_head}
      ring: {end: fingertip_3, tip: ring_tip_head}
  - prefixes: {left: [""]}
    palm: palm_lower_left
    wrist_offset: [-0.2408, -0.0557, 0.0102]
    fingers:
      thumb: {end: thumb_fingertip, tip: thumb_tip_head}
      index: {end: fingertip, tip: index_tip_head}
      middle: {end: fingertip_2, tip: middle_tip_head}
      ring: {end: fingertip_3, tip: ring_tip_head}
