#include "driver/work.hpp"

#include <algorithm>
#include <condition_variable>
#include <utility>

#include "driver/machine.hpp"

namespace hyla::sim {
namespace {

std::condition_variable_any& progress() {
  static auto* const signal = new std::condition_variable_any;
  return *signal;
}

void execute(Task& task) {
  task.state = Task::State::running;
  const std::function<void()> action = std::exchange(task.action, nullptr);
  if (action && task.life == machine().life) {
    if (task.loses_gpu) {
      lose_gpu();
    } else {
      machine().mutex.unlock();
      action();
      machine().mutex.lock();
    }
  }
  task.finished = std::chrono::steady_clock::now();
  task.state = Task::State::done;
  progress().notify_all();
}

void advance(TaskPtr goal, bool one_step) {
  std::vector<TaskPtr> path{std::move(goal)};
  while (!path.empty()) {
    Task* const task = path.back().get();
    if (done(path.back())) {
      path.pop_back();
    } else if (task->state == Task::State::running) {
      progress().wait(machine().mutex);
    } else if (task->after.empty()) {
      const bool is_work = static_cast<bool>(task->action);
      execute(*task);
      if (one_step && is_work) {
        return;
      }
    } else if (done(task->after.back())) {
      task->after.pop_back();
    } else {
      path.push_back(task->after.back());
    }
  }
}

}  // namespace

TaskPtr make_task(std::vector<TaskPtr> after, std::function<void()> action) {
  static long made = 0;
  std::erase_if(after, done);
  std::sort(after.begin(), after.end(),
            [](const TaskPtr& x, const TaskPtr& y) { return x->serial < y->serial; });
  auto task = std::make_shared<Task>();
  task->action = std::move(action);
  task->after = std::move(after);
  task->serial = ++made;
  task->life = machine().life;
  return task;
}

bool done(const TaskPtr& task) {
  return task == nullptr || task->state == Task::State::done;
}

void finish(const TaskPtr& task) {
  ++machine().counters.waits;
  advance(task, false);
}

bool poll(const TaskPtr& task) {
  const bool was_done = done(task);
  advance(task, true);
  return was_done;
}

}  // namespace hyla::sim
