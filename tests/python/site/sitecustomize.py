"""With this folder on PYTHONPATH, Python reads hyla.pth as if the package were installed."""

import site
from pathlib import Path

site.addsitedir(str(Path(__file__).resolve().parents[3] / "python"))
