"""Times sdlc beside PETSc, NumPy, SciPy, JAX, scikit-learn and pandas. Run it through tools/bench."""
