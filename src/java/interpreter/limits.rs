//! Every limit of the interpreter. Reaching one marks the behaviour as cut short, unless its comment says why nothing is lost.

/// Until an activation has spent that many steps, it follows calls that deep. After all of them it follows none.
pub const BUDGET: [(usize, usize); 3] = [(400_000, 200), (450_000, 8), (500_000, 3)];
/// However its calls are limited, no method takes more steps of its own than this.
pub const MAX_STEPS: usize = 400_000;
/// Lambdas and models can call each other with no frame between, so they have a limit of their own.
pub const MAX_INDIRECTIONS: usize = 100;
/// How many initializers may be waiting for the statics of the next.
pub const MAX_NESTING_DEPTH: usize = 100;
pub const MAX_WORKERS: usize = 128;
/// A larger set of values widens to "unknown". A call on such a set is what counts as cut short.
pub const MAX_SET_SIZE: usize = 256;

/// A collection's further entries are merged into one, and so are the further members that reflection lists.
pub const MAX_ENTRIES: usize = 48;
/// After this many turns a loop gets one more, in which its counters can have any value.
pub const MAX_ITERATIONS: u32 = 40;

// These three define what `scan` looks at, and so are stated in its manual and not for each class.

/// Code that lies behind an undecided branch in more frames than this is taken not to run.
/// Such paths are nearly all false alarms, and they cost the most to follow.
pub const MAX_UNKNOWN_BRANCHES: u8 = 2;
/// How often a method may be on the stack, if every branch on the way is decided and if not.
pub const MAX_RECURSION: [usize; 2] = [6, 2];
/// The content of a longer string is unknown.
pub const LONGEST_STRING: usize = 300;
