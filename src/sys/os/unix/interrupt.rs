//! Gives the engine exactly one interrupt, also behind a proxy.
//!
//! Some proxies pass a signal on, some discard it and some die of it. So it goes to neither the
//! child nor its group, but to the innermost process that was given the engine's arguments.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

/// Between two looks at the processes. What the engine starts has its arguments for far less, until `exec`.
const INTERVAL: Duration = Duration::from_millis(50);

struct Process {
    pid: i32,
    parent: i32,
    /// Its arguments, with spaces between them.
    line: String,
}

pub struct Interrupter {
    child: Pid,
    arguments: Vec<String>,
    /// The innermost process at the last look.
    seen: Option<(Instant, i32)>,
    signalled: Vec<i32>,
}

impl Interrupter {
    pub fn new(child: Pid, arguments: Vec<String>) -> Self {
        Self { child, arguments, seen: None, signalled: Vec::new() }
    }

    /// To be called again and again until the child ends, since a proxy may not have started the engine yet.
    pub fn advance(&mut self) {
        if self.seen.is_some_and(|(when, _)| when.elapsed() < INTERVAL) {
            return;
        }
        let chain = self.chain(&group(self.child.as_raw_pid()));
        let innermost = chain[chain.len() - 1];
        let is_steady = self.seen.replace((Instant::now(), innermost)).is_some_and(|(_, last)| last == innermost);
        if !is_steady || self.signalled.contains(&innermost) {
            return;
        }
        if self.signalled.is_empty() {
            _ = writeln!(io::stderr(), "\nStopping: the engine (process {innermost}) is saving its state.");
        }
        self.signalled.extend(chain);
        _ = Pid::from_raw(innermost).map(|pid| kill_process(pid, Signal::INT));
        _ = kill_process_group(self.child, Signal::CONT);
    }

    /// From the child down to the innermost process with the engine's arguments.
    fn chain(&self, group: &[Process]) -> Vec<i32> {
        let above = |pid: &i32| {
            let own = group.iter().find(|process| process.pid == *pid && *pid != self.child.as_raw_pid());
            own.map(|process| process.parent)
        };
        let alike = group.iter().filter(|process| self.arguments.iter().all(|word| process.line.contains(word)));
        let chains = alike.map(|process| std::iter::successors(Some(process.pid), above).take(64).collect::<Vec<_>>());
        let mut chain = chains.max_by_key(Vec::len).unwrap_or(vec![self.child.as_raw_pid()]);
        chain.reverse();
        chain
    }
}

#[cfg(target_os = "linux")]
fn group(leader: i32) -> Vec<Process> {
    let read = |entry: std::fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        let status = std::fs::read_to_string(entry.path().join("stat")).ok()?;
        let mut fields = status.rsplit_once(')')?.1.split_whitespace().skip(1).map(str::parse::<i32>);
        let (parent, group) = (fields.next()?.ok()?, fields.next()?.ok()?);
        let line = (group == leader).then(|| std::fs::read(entry.path().join("cmdline")).ok())??;
        Some(Process { pid, parent, line: String::from_utf8_lossy(&line).replace('\0', " ") })
    };
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(read).collect()
}

#[cfg(not(target_os = "linux"))]
fn group(leader: i32) -> Vec<Process> {
    let listed = std::process::Command::new("ps").args(["-A", "-ww", "-o", "pid=,ppid=,pgid=,args="]).output();
    let read = |line: &str| {
        let mut fields = line.split_whitespace().map(str::parse::<i32>);
        let (pid, parent, group) = (fields.next()?.ok()?, fields.next()?.ok()?, fields.next()?.ok()?);
        (group == leader).then(|| Process { pid, parent, line: line.to_owned() })
    };
    listed.map_or(Vec::new(), |listed| String::from_utf8_lossy(&listed.stdout).lines().filter_map(read).collect())
}
