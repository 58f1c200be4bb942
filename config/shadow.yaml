# The Shadow hand, with dex-urdf's link names. Give your own copy of its URDF.
vector_scale: 1.2
namings:
  - palm: palm
    fingers:
      thumb: {end: thdistal, tip: thtip}
      index: {end: ffdistal, tip: fftip}
      middle: {end: mfdistal, tip: mftip}
      ring: {end: rfdistal, tip: rftip}
      little: {end: lfdistal, tip: lftip}
