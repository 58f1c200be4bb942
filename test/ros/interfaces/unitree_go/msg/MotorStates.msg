MotorState[] states
