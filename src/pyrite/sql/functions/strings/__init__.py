"""Functions on strings and binary values."""

from pyrite.sql.functions.strings.binary_text import *
from pyrite.sql.functions.strings.characters import *
from pyrite.sql.functions.strings.charsets import *
from pyrite.sql.functions.strings.formatting import *
from pyrite.sql.functions.strings.joining import *
from pyrite.sql.functions.strings.regexps import *
from pyrite.sql.functions.strings.searching import *
from pyrite.sql.functions.strings.slicing import *
from pyrite.sql.functions.strings.wildcards import *
from pyrite.sql.functions.strings.wording import *
