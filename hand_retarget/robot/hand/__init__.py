"""What makes a robot model a hand: its palm, digits, motors and profile."""
