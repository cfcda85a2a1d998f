name: coordination
