# SPDX-License-Identifier: GPL-2.0
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "sphinx"))

project = "connectx"
extensions = ["doc_comments"]
highlight_language = "none"
html_show_copyright = False
html_theme_options = {"page_width": "1040px", "body_max_width": "none"}
