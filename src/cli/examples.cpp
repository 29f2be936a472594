// The examples in each command's help. A test runs the examples in order, in one folder.

#include <algorithm>
#include <array>
#include <iterator>

#include "cli/help.h"

namespace muster::cli {
namespace {

constexpr auto kExamples = std::to_array<Example>({
    {"init", "muster init", "Write campaign.yaml"},
    {"init", "muster init sweep.yaml", "Choose its name"},

    {"run", "muster run campaign.yaml --dry-run", "See the commands first"},
    {"run", "muster run campaign.yaml", "Run them; the same command resumes"},
    {"run", "muster run campaign.yaml -p lr=1e-1,3e-2 --new", "Try other values, in a fresh run"},
    {"run", "muster run campaign.yaml --on slurm --dry-run", "See what Slurm would be given"},
    {"run", "muster run -p n=1,2,3 -j 2 -- echo {{n}}", "Without a file, two tasks at a time"},

    {"status", "muster status", "The latest run"},
    {"status", "muster status campaign.yaml --watch", "A live view, until the run ends"},
    {"status", "muster status --state failed --json", "The failures, for a script"},

    {"runs", "muster runs", "The last launched first"},
    {"runs", "muster runs campaign --json", "Those with this word, for a script"},

    {"serve", "muster serve campaign.yaml", "Watch this run"},
    {"serve", "muster serve --port 8123", "All of your runs, on a port that you forward"},

    {"logs", "muster logs 2 --follow", "Follow task 2 until it ends"},
    {"logs", "muster logs campaign.yaml --steps train --tail 1", "The last line of each training"},

    {"cancel", "muster cancel campaign.yaml --where 'lr > 0.1'", "End some tasks"},
    {"cancel", "muster cancel", "End the latest run"},

    {"accept", "muster accept campaign.yaml --note 'only a comment'", "Keep all stale tasks"},
    {"accept", "muster accept campaign.yaml --steps train", "Keep those of one step"},

    {"results", "muster results campaign.yaml --steps train --sort loss", "The best first"},
    {"results", "muster results campaign.yaml --pivot lr --format latex", "A column for each rate"},
    {"results", "muster results runs/campaign runs/campaign@2", "Two runs in one table"},
    {"results", "muster results campaign.yaml --curves --format csv", "Every value of every curve"},
    {"results", "muster results campaign.yaml --format csv > results.csv", "For a spreadsheet"},

    {"report", "muster report campaign.yaml -o report.html", "One page, which works offline"},
    {"report", "muster report campaign.yaml --figures charts", "Also save each chart as SVG"},

    {"compare", "muster compare runs/campaign runs/campaign@2", "A run, and the one after --new"},
    {"compare", "muster compare runs/campaign runs/campaign@2 --fail-if-worse 5%",
     "Exit with 1 if a metric has become that much worse"},

    {"archive", "muster archive campaign.yaml -o paper.tar.gz", "Pack the run for keeping"},

    {"clean", "muster clean campaign.yaml", "See what takes the room, and choose"},
    {"clean", "muster clean campaign.yaml --keep-best 1 --by loss --dry-run",
     "List the outputs of all but the best"},
    {"clean", "muster clean campaign.yaml --earlier --copies --yes", "Remove these without asking"},

    {"profile", "muster profile -- python3 train.py", "Run it, and say what it used"},
    {"profile", "muster profile -o trace.csv -- python3 train.py", "Keep the samples too"},

    {"advise", "muster advise campaign.yaml --steps train", "Why these tasks were slow"},
    {"advise", "muster advise trace.csv", "The same for a trace, or a log of nvidia-smi"},

    {"gpus", "muster gpus", "All the cards"},
    {"gpus", "muster gpus --devices 0 --json", "One of them, for a script"},

    {"plan", "muster plan datasets.csv --batch 480 --iters 2000", "On the fewest nodes"},
    {"plan", "muster plan datasets.csv --batch 480 --epochs 3 --gpus-per-node 2 --json",
     "Solve for the iterations, and print JSON"},

    {"jube", "muster jube run benchmark.yaml", "Start a run"},
    {"jube", "muster jube status bench_run --id last", "See whether it has finished"},

    {"completion", "source <(muster completion bash)", "In ~/.bashrc"},
    {"completion", "muster completion fish > ~/.config/fish/completions/muster.fish", "For fish"},

    {"schema", "muster schema > campaign.schema.json", "Save it for your editor"},
});

}  // namespace

std::vector<Example> examples_of(std::string_view command) {
  std::vector<Example> examples;
  std::ranges::copy_if(kExamples, std::back_inserter(examples),
                       [&](const Example& example) { return example.command == command; });
  return examples;
}

}  // namespace muster::cli
