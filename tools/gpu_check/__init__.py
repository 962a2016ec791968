"""`pack` and `cases` build the folder of tools/gpu-check. The rest runs in it, and needs only Python 3.9's library."""
