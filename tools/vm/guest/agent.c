// SPDX-License-Identifier: GPL-2.0
/*
 * The guest's first process: runs the jobs that the host sends over a virtio
 * port and returns their output and status. cxvmlib/agent.py is the other end.
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/random.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_JOBS	128
#define MAX_PAYLOAD	(256 * 1024)
#define MAX_CHUNK	16384
#define HEARTBEAT_MS	2000

enum kind {
	/* To the guest */
	START,		/* arguments, each ended by a NUL */
	START_ON_TTY,
	INPUT,		/* one chunk at a time; an empty one ends the input */
	SIGNAL,
	/* To the host */
	ALIVE,
	INPUT_TAKEN,
	OUTPUT,
	ERROR_OUTPUT,
	EXITED,
};

struct header {
	uint32_t kind;
	uint32_t job;
	uint32_t length;
};

struct job {
	uint32_t id;
	pid_t pid;	/* 0 once it has exited */
	int fd[3];	/* our ends of its standard streams; -1 once closed */
	size_t input_length;
	char input[MAX_CHUNK];
};

static struct job jobs[MAX_JOBS];
static int port;

static void send_frame(enum kind kind, uint32_t job, const void *data, size_t length)
{
	static struct {
		struct header header;
		char data[MAX_CHUNK];
	} frame;
	size_t size = sizeof(frame.header) + length;

	frame.header = (struct header){ kind, job, length };
	if (length)
		memcpy(frame.data, data, length);
	if (write(port, &frame, size) != (ssize_t)size)
		err(1, "writing to the host");
}

static void receive(void *data, size_t length)
{
	for (size_t done = 0; done < length;) {
		ssize_t got = read(port, (char *)data + done, length - done);

		if (got <= 0)
			err(1, "reading from the host");
		done += got;
	}
}

static void close_stream(struct job *job, int stream)
{
	if (job->fd[stream] >= 0)
		close(job->fd[stream]);
	job->fd[stream] = -1;
}

/* A slot stays taken while a daemon that the job left still holds its output. */
static struct job *free_slot(void)
{
	for (struct job *job = jobs; job < jobs + MAX_JOBS; job++)
		if (!job->pid && job->fd[STDOUT_FILENO] < 0 && job->fd[STDERR_FILENO] < 0)
			return job;
	errx(1, "more than %d jobs at once", MAX_JOBS);
}

static struct job *running_job(uint32_t id)
{
	for (struct job *job = jobs; job < jobs + MAX_JOBS; job++)
		if (job->pid && job->id == id)
			return job;
	return NULL;
}

static void execute(char *words, size_t length)
{
	char **argv = calloc(length + 1, sizeof(*argv));
	size_t count = 0;
	sigset_t none;

	if (!argv)
		err(126, "calloc");
	for (char *word = words; word < words + length; word += strlen(word) + 1)
		argv[count++] = word;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGPIPE, SIG_DFL);
	execvp(argv[0], argv);
	err(errno == ENOENT ? 127 : 126, "%s", argv[0]);
}

static pid_t fork_on_pipes(int ours[3])
{
	int theirs[3], ends[2];
	pid_t pid;

	for (int stream = 0; stream < 3; stream++) {
		if (pipe2(ends, O_CLOEXEC))
			err(1, "pipe");
		ours[stream] = ends[stream == STDIN_FILENO];
		theirs[stream] = ends[stream != STDIN_FILENO];
	}
	pid = fork();
	if (!pid)
		setsid();
	for (int stream = 0; stream < 3; stream++) {
		if (!pid)
			dup2(theirs[stream], stream);
		close(theirs[stream]);
	}
	return pid;
}

static pid_t fork_on_tty(int ours[3])
{
	pid_t pid = forkpty(&ours[STDIN_FILENO], NULL, NULL, NULL);

	if (pid > 0) {
		fcntl(ours[STDIN_FILENO], F_SETFD, FD_CLOEXEC);
		ours[STDOUT_FILENO] = fcntl(ours[STDIN_FILENO], F_DUPFD_CLOEXEC, 0);
	}
	return pid;
}

/* Guests restored from one snapshot would all draw the same random numbers. */
static void reseed(void)
{
	int urandom = open("/dev/urandom", O_RDONLY);

	if (urandom < 0 || ioctl(urandom, RNDRESEEDCRNG))
		err(1, "reseeding");
	close(urandom);
}

static void start_job(const struct header *header, char *words)
{
	struct job *job = free_slot();

	reseed();
	job->id = header->job;
	job->input_length = 0;
	job->pid = header->kind == START ? fork_on_pipes(job->fd) : fork_on_tty(job->fd);
	if (job->pid < 0)
		err(1, "fork");
	if (!job->pid)
		execute(words, header->length);
	for (int stream = 0; stream < 3; stream++)
		fcntl(job->fd[stream], F_SETFL, O_NONBLOCK);
}

static void queue_input(struct job *job, const char *data, size_t length)
{
	if (length > MAX_CHUNK || job->input_length)
		errx(1, "the host sent too much input");
	if (!length)
		close_stream(job, STDIN_FILENO);
	memcpy(job->input, data, length);
	job->input_length = length;
}

static void serve_host(void)
{
	static char payload[MAX_PAYLOAD];
	struct header header;
	struct job *job;

	receive(&header, sizeof(header));
	if (header.length > sizeof(payload))
		errx(1, "the host sent a frame of %u bytes", header.length);
	receive(payload, header.length);

	job = running_job(header.job);
	if (header.kind == START || header.kind == START_ON_TTY)
		start_job(&header, payload);
	else if (job && header.kind == INPUT)
		queue_input(job, payload, header.length);
	else if (job && header.kind == SIGNAL && kill(-job->pid, payload[0]))
		kill(job->pid, payload[0]);	/* it has no group of its own yet */
}

static void feed_input(struct job *job)
{
	ssize_t taken = write(job->fd[STDIN_FILENO], job->input, job->input_length);

	if (taken < 0) {
		if (errno != EAGAIN)
			close_stream(job, STDIN_FILENO);
		return;
	}
	job->input_length -= taken;
	memmove(job->input, job->input + taken, job->input_length);
	if (!job->input_length)
		send_frame(INPUT_TAKEN, job->id, NULL, 0);
}

static bool forward_output(struct job *job, int stream)
{
	char chunk[MAX_CHUNK];
	ssize_t got = read(job->fd[stream], chunk, sizeof(chunk));

	if (got > 0)
		send_frame(stream == STDOUT_FILENO ? OUTPUT : ERROR_OUTPUT, job->id, chunk, got);
	else if (!got || errno != EAGAIN)
		close_stream(job, stream);
	return got > 0;
}

static void finish_job(struct job *job, int how)
{
	uint8_t status = WIFEXITED(how) ? WEXITSTATUS(how) : 128 + WTERMSIG(how);

	/* Bounded by far more than a pipe holds, as a daemon may write for ever. */
	for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
		for (int chunks = 0; chunks < 64 && forward_output(job, stream); chunks++)
			;
	close_stream(job, STDIN_FILENO);
	job->pid = 0;
	send_frame(EXITED, job->id, &status, sizeof(status));
}

static void reap_children(int signals)
{
	struct signalfd_siginfo info;
	pid_t pid;
	int how;

	if (read(signals, &info, sizeof(info)) < 0)
		err(1, "reading signals");
	while ((pid = waitpid(-1, &how, WNOHANG)) > 0)
		for (struct job *job = jobs; job < jobs + MAX_JOBS; job++)
			if (job->pid == pid)
				finish_job(job, how);
}

static void serve_once(int signals)
{
	struct pollfd fds[2 + 3 * MAX_JOBS] = { { port, POLLIN, 0 }, { signals, POLLIN, 0 } };
	struct pollfd *streams = fds + 2;

	for (int i = 0; i < 3 * MAX_JOBS; i++) {
		struct job *job = &jobs[i / 3];

		if (i % 3 == STDIN_FILENO)
			streams[i] = (struct pollfd){ job->input_length ? job->fd[0] : -1, POLLOUT, 0 };
		else
			streams[i] = (struct pollfd){ job->fd[i % 3], POLLIN, 0 };
	}
	if (!poll(fds, 2 + 3 * MAX_JOBS, HEARTBEAT_MS))
		send_frame(ALIVE, 0, NULL, 0);

	for (int i = 0; i < 3 * MAX_JOBS; i++) {
		if (!streams[i].revents)
			continue;
		if (i % 3 == STDIN_FILENO)
			feed_input(&jobs[i / 3]);
		else
			forward_output(&jobs[i / 3], i % 3);
	}
	if (fds[1].revents)
		reap_children(signals);
	if (fds[0].revents)
		serve_host();
}

int main(int argc, char **argv)
{
	sigset_t children;
	int signals;

	if (argc != 2)
		errx(2, "usage: agent PORT");
	port = open(argv[1], O_RDWR | O_CLOEXEC);
	if (port < 0)
		err(1, "%s", argv[1]);

	signal(SIGPIPE, SIG_IGN);
	sigemptyset(&children);
	sigaddset(&children, SIGCHLD);
	sigprocmask(SIG_BLOCK, &children, NULL);
	signals = signalfd(-1, &children, SFD_CLOEXEC);
	if (signals < 0)
		err(1, "signalfd");
	for (struct job *job = jobs; job < jobs + MAX_JOBS; job++)
		memset(job->fd, -1, sizeof(job->fd));

	send_frame(ALIVE, 0, NULL, 0);
	for (;;)
		serve_once(signals);
}
