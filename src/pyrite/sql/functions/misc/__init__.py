"""Digests, ciphers, URLs, random identifiers, assertions and facts about the session."""

from pyrite.sql.functions.misc.ciphers import *
from pyrite.sql.functions.misc.diagnostics import *
from pyrite.sql.functions.misc.digests import *
from pyrite.sql.functions.misc.identifiers import *
from pyrite.sql.functions.misc.web import *
