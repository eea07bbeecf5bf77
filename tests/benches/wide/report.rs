//! The table of results.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::bench::Workload;

#[derive(Serialize, Deserialize)]
pub enum Outcome {
    Took(Duration),
    Unsupported,
    Failed(String),
}

pub struct Column {
    pub name: String,
    pub outcomes: Vec<Outcome>,
}

impl Column {
    /// How many times as long as `first` this implementation took.
    fn ratio(&self, first: &Column, row: usize) -> Option<f64> {
        match (&self.outcomes[row], &first.outcomes[row]) {
            (Outcome::Took(own), Outcome::Took(other)) if !std::ptr::eq(self, first) => {
                Some(own.div_duration_f64(*other))
            }
            _ => None,
        }
    }

    fn cell(&self, first: &Column, row: usize) -> String {
        let ratio = self.ratio(first, row).map(|ratio| format!(" {ratio:6.2}x")).unwrap_or_default();
        match &self.outcomes[row] {
            Outcome::Took(time) => format!("{:.1}{ratio}", time.as_secs_f64() * 1e6),
            Outcome::Unsupported => "unsupported".into(),
            Outcome::Failed(_) => "failed".into(),
        }
    }

    fn mean_ratio(&self, first: &Column) -> String {
        let logarithms: Vec<_> =
            (0..self.outcomes.len()).filter_map(|row| self.ratio(first, row)).map(f64::ln).collect();
        let mean = logarithms.iter().sum::<f64>() / logarithms.len() as f64;
        if logarithms.is_empty() { String::new() } else { format!("{:.2}x", mean.exp()) }
    }
}

pub fn print(workloads: &[Workload], columns: &[Column]) {
    let line = |title: &str, cell: &dyn Fn(&Column) -> String| {
        print!("{title:36}");
        columns.iter().for_each(|column| print!("{:>22}", cell(column)));
        println!();
    };
    line("workload", &|column| column.name.clone());
    for (row, workload) in workloads.iter().enumerate() {
        line(&workload.name, &|column| column.cell(&columns[0], row));
    }
    line("geometric mean", &|column| column.mean_ratio(&columns[0]));
    for column in columns {
        for (workload, outcome) in workloads.iter().zip(&column.outcomes) {
            if let Outcome::Failed(reason) = outcome {
                println!("{} failed {}: {reason:.400}", column.name, workload.name);
            }
        }
    }
}
