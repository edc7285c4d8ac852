// Queued work, as a graph of tasks. Nothing runs until something waits for it, and then only what
// it depends on, newest first: so a missing dependency gives a wrong answer.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <vector>

namespace hyla::sim {

struct Task;
using TaskPtr = std::shared_ptr<Task>;

struct Task {
  enum class State { queued, running, done };

  std::function<void()> action;  // empty if the task only marks a place
  std::vector<TaskPtr> after;    // oldest first
  bool loses_gpu = false;
  long serial = 0;
  long life = 0;
  State state = State::queued;
  std::chrono::steady_clock::time_point finished;
};

/// Null and finished entries of `after` are ignored.
TaskPtr make_task(std::vector<TaskPtr> after, std::function<void()> action = {});

bool done(const TaskPtr& task);

/// Runs `task` and all that it depends on. The machine is unlocked while each action runs.
void finish(const TaskPtr& task);

/// Takes one step towards `task`, so that polling ends, and returns whether it was done before.
bool poll(const TaskPtr& task);

}  // namespace hyla::sim
