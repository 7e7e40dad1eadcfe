"""What a reviewer does. The app and the command line are two faces over these functions."""
