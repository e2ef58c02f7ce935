"""The `course` command and the Sphinx extension. No chapter imports this package."""

import sys

# JupyterLab installs this library, and then nbformat's validator spends a second on importing it,
# to check a kind of address that no notebook has. A None here makes the validator do without.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
