"""Whether this Python runs in a web page, as a site's does. It has no BLAS and no threads there."""

import sys

IN_BROWSER = sys.platform == "emscripten"
