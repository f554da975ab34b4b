"""The manual as a site. From the root: sphinx-build -W -c docs . build/site"""

import re
import shutil
from importlib import metadata

from docutils import nodes
from docutils.utils.math.latex2mathml import tex2mathml

project = html_title = "stppcheck"
release = metadata.version(project)
extensions = ["myst_parser", "sphinx.ext.autodoc"]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/**"]
exclude_patterns = [".*", "build", "results"]
html_theme = "furo"
html_show_copyright = False
html_math_renderer = "mathml"
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 4
smartquotes = False
default_role = "code"
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # The docstrings give types and shapes.


def add_navigation(app, name, source):
    """The sidebar is the README's tables of pages, each under its first column's heading."""
    if name != root_doc:
        return
    for caption, rows in re.findall(r"^\| (.+?) \|.*\n\|-.*\n((?:\|.*\n)+)", source[0], re.M):
        if pages := re.findall(r"^\| \[.+?\]\((.+?)\)", rows, re.M):
            source[0] += "\n".join(["\n```{toctree}\n:hidden:", f":caption: {caption}", *pages])
            source[0] += "\n```\n"


def write_formula(writer, node):
    """As MathML, which browsers draw with no script and no network."""
    writer.body.append(tex2mathml(node.astext(), as_block=isinstance(node, nodes.math_block)))
    raise nodes.SkipNode


def add_index(app, error):
    if not error:
        shutil.copy(app.outdir / f"{root_doc}.html", app.outdir / "index.html")


def setup(app):
    app.add_html_math_renderer("mathml", (write_formula, None), (write_formula, None))
    app.connect("source-read", add_navigation)
    app.connect("build-finished", add_index)
