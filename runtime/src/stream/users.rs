//! Waits for the commands that may use a buffer, on whichever queue they are.

use std::ptr;
use std::sync::Arc;

use super::Stream;
use crate::access::Access;
use crate::memory::Tracked;
use crate::{Buffer, Command};

impl Stream {
    pub(crate) fn wait_for_users(self: &Arc<Self>, buffer: &Buffer) {
        let may_use = |command: &Command| {
            let mut is_named = false;
            let mut visit = |access: Access| is_named |= ptr::eq(access.memory.root_history(), buffer.root_history());
            command.parts().iter().for_each(|part| part.for_each_access(&mut visit));
            is_named || command.is_unbounded()
        };
        let deferred = self.lock().backlog.events_of(may_use);
        // A command that has failed has ended too, and its queue reports that.
        deferred.iter().for_each(|event| drop(event.wait()));
        let mut stream = self.lock();
        let users = buffer.root_history().blockers(true).union(stream.anything.blockers(true));
        stream.wait_for_batches(users);
    }
}
