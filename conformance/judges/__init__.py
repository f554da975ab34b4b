"""How the answers are judged: agreement, integrals, statistical tests, and diagnoses."""
