# For timing vector mode on dex-urdf's Shadow hand.
vector_scale: 1.2
namings:
  - palm: palm
    fingers:
      thumb: {end: thdistal, tip: thtip}
      index: {end: ffdistal, tip: fftip}
      middle: {end: mfdistal, tip: mftip}
      ring: {end: rfdistal, tip: rftip}
      little: {end: lfdistal, tip: lftip}
