# An adult human hand of capsules, which `attach` gives to a body that has no fingers.
urdf:
  left: ../urdf/human_left.urdf
  right: ../urdf/human_right.urdf
namings:
  - palm: palm
    fingers:
      thumb: {end: thumb_3, tip: thumb_tip}
      index: {end: index_3, tip: index_tip}
      middle: {end: middle_3, tip: middle_tip}
      ring: {end: ring_3, tip: ring_tip}
      little: {end: little_3, tip: little_tip}
