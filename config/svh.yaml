# The SCHUNK SVH hand, with dex-urdf's link names. Give your own copy of its URDF.
vector_scale: 1.2
namings:
  - prefixes: {right: [""]}
    palm: right_hand_e1
    fingers:
      thumb: {end: right_hand_c, tip: thtip}
      index: {end: right_hand_t, tip: right_hand_t_tip, tip_offset: [0.0215, -0.0005, 0.0]}
      middle: {end: right_hand_s, tip: right_hand_s_tip, tip_offset: [0.0215, -0.0005, 0.0]}
      ring: {end: right_hand_r, tip: right_hand_r_tip, tip_offset: [0.0215, -0.0005, 0.0]}
      little: {end: right_hand_q, tip: right_hand_q_tip, tip_offset: [0.0215, -0.0005, 0.0]}
  - prefixes: {left: [""]}
    palm: left_hand_e1
    fingers:
      thumb: {end: left_hand_c, tip: thtip}
      index: {end: left_hand_t, tip: left_hand_t_tip, tip_offset: [0.0215, -0.0005, 0.0]}
      middle: {end: left_hand_s, tip: left_hand_s_tip, tip_offset: [0.0215, -0.0005, 0.0]}
      ring: {end: left_hand_r, tip: left_hand_r_tip, tip_offset: [0.0215, -0.0005, 0.0]}
      little: {end: left_hand_q, tip: left_hand_q_tip, tip_offset: [0.0215, -0.0005, 0.0]}
