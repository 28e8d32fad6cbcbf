"""The stated limits. Each is far above real use, and going past it gives a quick refusal."""

FILE_BYTES = 256 * 2**20  # a program or a network, after decompression
VARIABLES = 1_000_000  # in one network
STATES = 65_536  # of one variable
TABLE_ENTRIES = 2**24  # in one conditional table
FORMULA_VALUES = 1_000_000  # combinations of values that one operator is evaluated on
LOOP_STEPS = 1_000_000  # statements run by the loops of one program
RANGE = 1_000_000  # items in one range or list
COPIED = 20_000  # terms that a list or an event in a constant takes from other constants
NESTING = 64  # brackets, blocks and operators inside one another
USE_DEPTH = 16  # files that use files
MAGNITUDE = 10_000_000  # numbers stay between 10^-MAGNITUDE and 10^MAGNITUDE
SMALLEST_ENTRY = 1e-300  # nonzero entries of a table
ERRORS = 50  # reported for one program
