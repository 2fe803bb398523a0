//! Rules for the life of a block, item or part.

use crate::model::rules;

rules! { from Capture:
    NOT_STARTED "block-not-started" Error {
        "A delta or an end names a block that was never started.",
        "Readers have nowhere to put it, and throw.",
        "Send the block's start first, and use the same index or id throughout."
    }
    STARTED_TWICE "block-started-twice" Error {
        "A block starts while one with the same index or id is open.",
        "Readers throw, or mix the two blocks' content.",
        "Give each block an index or id of its own."
    }
    ALREADY_ENDED "block-already-ended" Error {
        "A delta or an end comes after the block's end.",
        "Readers have handed the block on, or throw.",
        "End a block once, after its last delta."
    }
    NOT_ENDED "block-not-ended" Warning {
        "The turn ends while a block is open.",
        "Readers that act when a block ends, to run a tool for one, never do.",
        "End every block before the turn."
    }
    PART_NOT_ENDED "part-not-ended" Warning {
        "An item ends while one of its parts is open.",
        "Readers that act when a part ends never do. The item itself has all the content.",
        "End every part before its item."
    }
    KIND_MISMATCH "delta-kind-mismatch" Error {
        "A delta is of another kind than its block.",
        "Readers drop it, so its content is lost.",
        "End the block, and start one of the right kind."
    }
    DONE_DIFFERS "done-differs" Error {
        "A final value is not what the deltas before it add up to.",
        "Readers that show deltas and readers that keep the final value end up with different content.",
        "Build the final value from the very deltas that were sent."
    }
    INDEX_GAP "block-index-gap" Error {
        "Blocks are not numbered 0, 1, 2 and so on.",
        "SDKs append each block to a list and then look it up by its index, so they throw or fill the wrong one.",
        "Count the blocks that are sent, not the ones that might have been."
    }
}
