"""A simulated hand that speaks the real bytes. It shares no code with the driver's protocols, so as to check them."""
