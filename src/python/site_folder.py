"""Prints the folder under the prefix in which this Python looks for modules, or would as a user's.

usage: site_folder.py PREFIX
"""

import site
import sys

library = sys.argv[1].rstrip("/") + "/lib"
searched = [folder for folder in site.getsitepackages() if folder.startswith(library)]
usual = f"{library}/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"
print(searched[0] if searched else usual)
