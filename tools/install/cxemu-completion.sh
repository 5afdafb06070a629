# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash

_cxemu()
{
	local cur prev
	_init_completion || return

	if [[ $prev == --card ]]; then
		_filedir card
	elif [[ $cur == -* ]]; then
		mapfile -t COMPREPLY < <(compgen -W "$("$1" --help | grep -oE '^  --[a-z-]+')" -- "$cur")
	else
		_filedir
	fi
} && complete -F _cxemu cxemu
