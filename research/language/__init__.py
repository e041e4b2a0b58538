"""Rules that read passages into statements and say how two statements relate."""
