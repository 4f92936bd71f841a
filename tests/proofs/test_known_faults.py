"""The kinds of fault that users of memory tools report, each with the tests that keep it out."""

import ast
from functools import cache

import pytest

from tests.support import REPOSITORY

COVER = {
    "Writers at the same time lose text": {
        "store/test_database": [
            "eight_processes_make_one_store_together_and_lose_no_append",
            "of_threads_that_saw_one_revision_exactly_one_replaces_it",
        ],
        "memory/notes/test_write": ["a_change_based_on_a_stale_revision_is_a_conflict_that_names_the_current_one"],
    },
    "One client shuts the others out": {
        "proofs/test_processes": ["servers_start_together_on_a_new_store_and_all_write_while_a_reindex_is_stuck"],
    },
    "Saving replaces a note by accident": {
        "mcp/test_tools": ["remember_leaves_a_different_note_alone_unless_told"],
        "memory/notes/test_write": ["remember_does_not_overwrite_unless_told_and_a_sharp_shrink_is_flagged"],
    },
    "Replacing words spoils the rest": {"memory/notes/test_write": ["edit_changes_one_exact_match_or_nothing"]},
    "A write is acknowledged and not kept": {
        "mcp/test_stdio": ["a_write_that_was_answered_survives_a_kill"],
        "mcp/test_tools": ["the_command_the_tools_and_import_reach_the_same_verdict"],
        "local/capture/test_passes": ["a_bad_reply_loses_nothing_and_shows_in_doctor"],
        "proofs/test_kills": ["a_killed_writer_leaves_each_acknowledged_write_once_and_no_half_of_another"],
    },
    "Some way in avoids the gate": {"proofs/test_every_route": ["every_route_reaches_the_same_verdict"]},
    "Tidying removes what it should keep": {
        "memory/upkeep/test_tidy": [
            "a_merge_waits_even_for_an_owner_and_is_one_run_with_one_undo",
            "an_edit_before_confirming_survives_beside_one_copy",
            "the_pinned_copy_is_kept_with_every_ref",
        ],
    },
    "A new version harms an old store": {
        "promises/test_stored": ["every_released_store_opens_whole"],
        "store/test_migrate": [
            "a_newer_store_is_refused",
            "a_file_that_cannot_be_opened_is_left_byte_for_byte",
            "a_migration_applies_whole_or_not_at_all",
            "the_backup_is_from_before_the_migration_even_when_two_upgrade_together",
        ],
        "system/test_settings": ["the_default_store_is_in_the_users_data_folder"],
    },
    "Loose YAML stops an import": {
        "formats/test_markdown": [
            "a_title_is_the_text_that_its_author_meant",
            "what_cannot_be_read_is_named_by_its_line",
        ],
        "local/test_import_export": [
            "bad_files_are_named_and_the_rest_come_in",
            "an_export_means_the_same_in_an_empty_store",
        ],
    },
    "A file saved on Windows loses its front matter": {
        "local/folder/test_sync": ["a_byte_order_mark_and_crlf_give_a_clean_note_once"],
    },
    "A round trip through files alters notes": {
        "local/test_import_export": ["an_export_means_the_same_in_an_empty_store"],
        "proofs/test_reported_cases": ["an_import_gives_new_ids_authors_and_times_and_a_recovery_keeps_the_old"],
    },
    "A path or a link escapes the folder": {
        "local/folder/test_sync": ["links_are_neither_read_nor_written_through"],
        "proofs/test_reported_cases": ["no_path_reaches_a_file_beside_the_folder_or_its_manifest"],
    },
    "Saving by rename counts as deleting": {
        "local/folder/test_sync": ["an_editors_atomic_save_is_one_update_with_no_strays"]
    },
    "Background work never ends, or misses a file": {
        "embeddings/test_catching_up": ["a_reindex_ends_once_appends_stop_and_an_idle_store_costs_the_model_nothing"],
        "local/folder/test_launch": ["a_file_that_never_rests_is_still_filed_and_then_left_alone"],
        "local/folder/test_sync": ["an_idle_sync_of_a_thousand_notes_writes_nothing"],
        "local/folder/test_mirror": ["direct_edits_are_in_the_very_next_answer"],
    },
    "A lost folder empties the store": {
        "local/folder/test_sync": ["missing_files_in_bulk_delete_nothing"],
        "proofs/test_reported_cases": ["one_missing_file_is_one_reversible_delete_and_spares_a_newer_note"],
    },
    "A clash halts work that nobody watches": {
        "local/folder/test_sync": ["a_conflict_keeps_both_sides_for_review_and_stops_nothing"],
    },
    "Projects get each other's notes": {
        "local/test_project": [
            "look_alike_remotes_and_folders_stay_apart",
            "subfolders_worktrees_clones_and_renames_agree",
            "a_worktree_can_be_set_apart",
        ],
    },
    "A query is taken for syntax": {
        "recall/test_search": ["a_note_is_found_in_any_script_and_through_punctuation", "no_query_is_a_syntax_error"],
        "proofs/test_reported_cases": ["punctuation_is_no_syntax_when_searching_by_meaning_too"],
    },
    "Chinese and Japanese are not found": {
        "recall/test_search": ["a_note_is_found_in_any_script_and_through_punctuation"],
    },
    "Every word of a question must match": {
        "proofs/test_reported_cases": ["a_question_with_words_that_its_note_lacks_still_ranks_it_first"],
    },
    "Search depends on one model staying as it is": {
        "embeddings/test_models": [
            "each_model_in_a_folder_has_vectors_of_its_own",
            "a_model_that_is_missing_damaged_or_failing_leaves_keyword_search_and_says_so",
        ],
    },
    "The brief drops what matters, silently": {
        "recall/test_brief": [
            "a_tight_brief_keeps_the_pinned_note_and_counts_what_it_leaves_out",
            "the_brief_is_within_any_budget",
        ],
    },
    "Erased text lives on": {
        "memory/history/test_erase": ["erase_removes_every_revision_and_keeps_the_event"],
        "proofs/test_reported_cases": ["erased_text_is_in_no_answer_export_or_file_after_an_old_folder_is_synced"],
    },
    "The queue of proposals is out of date": {
        "memory/notes/test_review": [
            "a_clashing_proposal_is_outdated_until_its_author_writes_it_again",
            "a_proposal_that_could_never_go_live_fails_when_it_is_made",
        ],
        "memory/notes/test_replacing": ["the_brief_says_how_many_proposals_wait_and_a_cap_stops_a_flood"],
    },
    "The guard passes keys or refuses prose": {
        "memory/notes/test_gate": [
            "a_credential_is_refused_in_every_field_and_route_and_never_repeated",
            "ordinary_notes_pass",
        ],
        "server/test_middleware": ["logs_and_metrics_hold_no_text_and_no_token"],
    },
    "Any web page can use the local server": {
        "server/test_middleware": ["other_host_names_and_other_origins_are_refused"],
        "server/test_matrix": ["every_route_but_the_open_ones_asks_for_a_token"],
        "web/test_hostile": ["a_stranger_gets_only_the_way_in", "hostile_text_is_inert_on_every_page_that_shows_it"],
    },
    "Capture saves chatter and its own echo": {
        "local/capture/test_passes": ["ten_turns_of_recalled_text_and_thanks_save_nothing"],
    },
    "A newer fact leaves the old one standing, or removes another": {
        "recall/test_overlap": ["a_contradiction_names_its_note_and_no_other_on_the_topic"],
        "memory/notes/test_replacing": ["a_note_replaces_another_in_one_step_that_one_undo_takes_back"],
        "local/capture/test_passes": ["a_correction_is_proposed_in_place_of_the_note_that_it_contradicts_and_no_other"],
    },
    "Stray output corrupts the MCP stream": {"mcp/test_stdio": ["nothing_but_replies_reaches_standard_output"]},
    "Arguments that come as strings are misread": {"mcp/test_tools": ["arguments_are_taken_as_models_send_them"]},
    "A hook holds the agent up": {
        "hooks/test_failures": [
            "a_server_that_never_answers_is_given_up_on_and_then_left_alone",
            "a_corrupt_store_is_reported_once_after_tools_and_the_brief_follows_its_repair",
        ],
        "proofs/test_processes": ["a_hook_gives_up_on_a_silent_wellkept_server_with_one_line"],
    },
    "Servers outlive their clients": {
        "proofs/test_processes": ["twenty_servers_leave_no_process_or_lock_however_their_clients_go"],
    },
}


@cache
def defined_in(module):
    file = REPOSITORY / "tests" / f"{module}.py"
    return {getattr(it, "name", None) for it in ast.parse(file.read_text("utf-8")).body} if file.exists() else set()


@pytest.mark.parametrize("fault", COVER)
def test_each_kind_of_fault_names_tests_that_exist(fault):
    named = [(module, f"test_{name}") for module, names in COVER[fault].items() for name in names]
    assert named
    assert [f"{module}.py::{name}" for module, name in named if name not in defined_in(module)] == []
