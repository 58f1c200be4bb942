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
drivers:  # The node of LEAP_Hand_API, whose zero is half a turn from the URDF's.
  right:
    interface: joint_state
    controller: cmd_leap
    state_service: leap_position
    joints:
      - {joint: 0, offset: 3.14159}
      - {joint: 1, offset: 3.14159}
      - {joint: 2, offset: 3.14159}
      - {joint: 3, offset: 3.14159}
      - {joint: 4, offset: 3.14159}
      - {joint: 5, offset: 3.14159}
      - {joint: 6, offset: 3.14159}
      - {joint: 7, offset: 3.14159}
      - {joint: 8, offset: 3.14159}
      - {joint: 9, offset: 3.14159}
      - {joint: 10, offset: 3.14159}
      - {joint: 11, offset: 3.14159}
      - {joint: 12, offset: 3.14159}
      - {joint: 13, offset: 3.14159}
      - {joint: 14, offset: 3.14159}
      - {joint: 15, offset: 3.14159}
