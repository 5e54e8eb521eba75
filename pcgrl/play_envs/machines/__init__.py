"""The machines of `play/`, each with a kernel that makes one move in one env and writes its observation."""
