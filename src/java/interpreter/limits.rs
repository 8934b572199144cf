//! Every limit of the interpreter and of `scan`. Reaching one marks the behaviour as cut short, unless its comment says why nothing is lost.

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

// The rest define what `scan` looks at, and so are stated in its manual and not for each class.

/// Code that lies behind an undecided branch in more frames than this is taken not to run.
/// Such paths are nearly all false alarms, and they cost the most to follow.
pub const MAX_UNKNOWN_BRANCHES: u8 = 2;
/// How often a method may be on the stack, if every branch on the way is decided and if not.
pub const MAX_RECURSION: [usize; 2] = [6, 2];
/// The content of a longer string is unknown.
pub const LONGEST_STRING: usize = 300;
/// How long a chain of workers that start each other may be.
pub const MAX_WORKER_DEPTH: usize = 3;
/// A pool or a semaphore with more threads or permits than this is taken never to run out.
pub const MAX_PERMITS: i32 = 16;
/// How many of a thread's latest reads of what workers have written can be what a wait is for.
pub const MAX_POLLS: usize = 8;
/// How many once-flags of one activation are known. Further ones keep no thread out, so they can only add a finding.
pub const MAX_FLAGS: usize = 16;
/// The same holds of a flag that more of a candidate's initializers and calls raise than this.
pub const MAX_RAISERS: usize = 6;

/// How far a `main` method is followed, a method that may hold a lock, and one that may be a way to a hidden class.
pub const MAIN_STEPS: usize = 50_000;
pub const HOLDER_STEPS: usize = 100_000;
pub const WAY_IN_STEPS: usize = 10_000;
/// For one hidden class, how many other classes and how many calls are tried as ways to it.
pub const MAX_WAYS_IN: usize = 60;
/// For one cycle of classes, how many pairs of ways in are checked.
pub const MAX_PAIRS: usize = 24;
/// For one lock, how many methods of each kind are tried as its holder, and how many cycles through it are checked.
pub const MAX_HOLDERS: usize = 15;
pub const MAX_CYCLES: usize = 8;
/// How many locks may lie between an initializer and the next on a cycle.
pub const MAX_LOCKS_IN_A_ROW: usize = 3;
/// The checker's states for one candidate. Beyond them, the candidate is reported as undecided.
pub const MAX_STATES: u64 = 2_000;

/// In a loader, a call that is handed the name or one of the loader's objects is followed behind this many undecided branches.
pub const LOADER_BRANCHES: u8 = 12;
/// After this many steps of a request, only the calls that are handed the loader itself are followed.
pub const LOADER_STEPS: usize = 20_000;
/// For one loader, how many ways to `defineClass` are tried, and how many methods that may connect it to other loaders.
pub const MAX_ROUTES: usize = 4;
pub const MAX_WIRINGS: usize = 8;
/// Of how many packages a loader is asked for a class, if it defines none of an unknown package.
pub const MAX_PACKAGES: usize = 8;
/// How many loaders, names and threads of one program are put into its scenario.
pub const MAX_PARTS: usize = 12;
