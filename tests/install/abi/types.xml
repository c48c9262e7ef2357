<abi-corpus version='2.1' tracking-non-reachable-types='yes'>
  <elf-variable-symbols>
    <elf-symbol name='tutti_algorithm_is_executable_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_algorithm_name_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_algorithm_parse_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_assignment_create_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_assignment_free_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_assignment_parse_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_assignment_partitions_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_assignment_replicas_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_backend_names_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_breakdown_buffer_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_breakdown_describe_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_breakdown_free_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_breakdown_source_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_buffer_kind_name_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_build_collective_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_build_constant_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_build_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_builder_begin_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_builder_create_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_builder_end_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_builder_finish_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_builder_free_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_builder_set_integers_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_builder_set_json_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_builder_set_number_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_builder_set_text_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_builder_to_json_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_bytes_label_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_calibrate_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_calibrate_with_profiles_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_clique_key_compare_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_clique_key_create_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_clique_key_equal_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_clique_key_free_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_clique_key_hash_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_clique_key_is_subset_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_clique_key_sub_key_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_clique_key_to_text_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_comm_abort_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_comm_all_gather_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_comm_all_reduce_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_comm_all_to_all_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_comm_all_to_all_v_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_comm_allocate_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_comm_barrier_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_comm_broadcast_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_comm_check_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_comm_create_local_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_comm_create_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_comm_free_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_comm_gather_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_comm_group_end_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_comm_group_start_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_comm_parent_rank_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_comm_process_of_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_comm_rank_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_comm_recv_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_comm_reduce_scatter_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_comm_reduce_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_comm_register_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_comm_scatter_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_comm_selection_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_comm_send_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_comm_set_timeout_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_comm_shrink_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_comm_size_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_comm_split_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_comm_synchronize_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_comm_transport_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_comparison_to_json_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_comparison_to_table_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_cost_estimate_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_cost_next_flip_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_cost_selections_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_cost_xla_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_error_code_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_error_create_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_error_free_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_error_message_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_executable_abort_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_executable_bind_input_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_executable_bind_output_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_executable_collect_pieces_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_executable_collect_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_executable_fill_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_executable_free_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_executable_load_on_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_executable_load_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_executable_process_of_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_executable_protocol_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_executable_read_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_executable_record_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_executable_run_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_executable_time_collectives_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_executable_timing_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_executable_trace_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_executable_transport_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_executable_use_stream_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_executable_write_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_findings_ambiguity_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_findings_assumption_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_findings_at_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_findings_count_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_findings_free_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_findings_to_json_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_findings_to_text_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_findings_verdict_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_flops_label_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_group_mode_name_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_group_mode_of_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_groups_free_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_groups_orthogonal_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_groups_parse_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_groups_resolve_one_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_groups_resolve_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_groups_to_text_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_is_profile_folder_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_is_profile_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_is_program_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_library_name_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_library_parse_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_measurements_free_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_measurements_parse_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_mesh_placement_describe_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_mesh_placement_free_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_mesh_placement_to_assignment_json_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_mesh_placement_to_json_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_mesh_placement_to_table_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_module_device_count_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_module_free_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_module_parse_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_op_name_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_op_parse_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_place_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_plan_allocation_bytes_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_plan_break_down_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_plan_clique_key_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_plan_collective_axes_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_plan_collective_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_plan_create_replay_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_plan_create_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_plan_describe_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_plan_device_id_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_plan_find_hangs_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_plan_free_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_plan_input_origin_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_plan_input_storage_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_plan_input_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_plan_is_saved_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_plan_measured_collective_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_plan_measured_thunk_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_plan_optimization_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_plan_output_storage_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_plan_output_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_plan_parse_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_plan_profile_summary_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_plan_saving_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_plan_step_time_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_plan_steps_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_plan_thunk_attribute_name_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_plan_thunk_attribute_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_plan_thunk_shape_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_plan_thunk_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_plan_to_json_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_plan_to_listing_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_plan_to_rank_table_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_plan_to_report_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_plan_to_savings_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_plan_to_summary_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_plan_to_table_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_plan_to_trace_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_plan_transfer_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_plan_with_profile_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_plans_find_hangs_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_profile_find_module_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_profile_free_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_profile_load_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_profile_module_count_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_profile_module_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_profile_parse_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_profile_read_module_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_protocol_name_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_protocol_parse_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_reducer_name_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_region_address_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_region_free_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_request_test_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_request_wait_for_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_request_wait_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_runtime_all_gather_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_runtime_backend_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_runtime_create_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_runtime_free_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_runtime_handle_opcode_on_device_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_runtime_handle_opcode_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_runtime_handle_target_on_device_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_runtime_handle_target_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_runtime_link_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_runtime_list_cliques_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_runtime_process_count_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_runtime_process_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_runtime_processor_count_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_runtime_processor_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_runtime_room_for_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_runtime_topology_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_runtime_why_lost_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_selections_free_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_simt_stream_call_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_simt_stream_create_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_simt_stream_free_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_simt_stream_synchronize_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_steps_at_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_steps_chunk_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_steps_describe_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_steps_free_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_task_attribute_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_text_free_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_text_read_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_thunk_kind_name_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_time_label_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_topology_description_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_topology_devices_per_node_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_topology_free_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_topology_load_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_topology_name_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_topology_parse_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_topology_presets_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_topology_set_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_topology_to_json_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_type_load_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_type_name_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_type_parse_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_type_size_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_type_store_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tutti_version_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
  </elf-variable-symbols>
  <abi-instr address-size='64' path='api.c' language='LANG_C11'>
    <type-decl name='bool' size-in-bits='8' id='c894953d'/>
    <type-decl name='char' size-in-bits='8' id='a84c031d'/>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='256' id='16dc656a'>
      <subrange length='32' type-id='f0981eeb' id='ae5bde82'/>
    </array-type-def>
    <type-decl name='double' size-in-bits='64' id='a0eb0f08'/>
    <enum-decl name='__anonymous_enum__' is-anonymous='yes' is-non-reachable='yes' id='08f5ca17'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='TUTTI_EXCHANGE_VALUE_BYTES' value='1024'/>
    </enum-decl>
    <enum-decl name='__anonymous_enum__1' is-anonymous='yes' is-non-reachable='yes' id='08f5ca18'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='TUTTI_NO_COLOR' value='-1'/>
    </enum-decl>
    <enum-decl name='__anonymous_enum__2' is-anonymous='yes' is-non-reachable='yes' id='08f5ca19'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='TUTTI_ANY_SOURCE' value='-1'/>
      <enumerator name='TUTTI_ANY_TAG' value='-1'/>
    </enum-decl>
    <enum-decl name='__anonymous_enum__3' is-anonymous='yes' is-non-reachable='yes' id='08f5ca1a'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='TUTTI_MAX_LANES' value='4'/>
      <enumerator name='TUTTI_MAX_LINKS' value='2'/>
    </enum-decl>
    <enum-decl name='tutti_algorithm' is-non-reachable='yes' id='d457cb48'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='TUTTI_ALGORITHM_AUTO' value='0'/>
      <enumerator name='TUTTI_RING' value='1'/>
      <enumerator name='TUTTI_TREE' value='2'/>
      <enumerator name='TUTTI_ONE_SHOT' value='3'/>
      <enumerator name='TUTTI_TWO_SHOT' value='4'/>
      <enumerator name='TUTTI_DIRECT' value='5'/>
      <enumerator name='TUTTI_HIERARCHICAL' value='6'/>
      <enumerator name='TUTTI_HALVING_DOUBLING' value='7'/>
      <enumerator name='TUTTI_NVLS' value='8'/>
      <enumerator name='TUTTI_COLLNET' value='9'/>
      <enumerator name='TUTTI_COPY' value='10'/>
      <enumerator name='TUTTI_PIVOT' value='11'/>
    </enum-decl>
    <enum-decl name='tutti_buffer' is-non-reachable='yes' id='a6202ac1'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='TUTTI_INPUT' value='0'/>
      <enumerator name='TUTTI_OUTPUT' value='1'/>
      <enumerator name='TUTTI_SCRATCH' value='2'/>
    </enum-decl>
    <enum-decl name='tutti_buffer_kind' is-non-reachable='yes' id='89beb49c'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='TUTTI_BUFFER_INPUT' value='0'/>
      <enumerator name='TUTTI_BUFFER_OUTPUT' value='1'/>
      <enumerator name='TUTTI_BUFFER_TEMPORARY' value='2'/>
    </enum-decl>
    <enum-decl name='tutti_code' is-non-reachable='yes' id='f0cd3cf2'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='TUTTI_ERROR_INVALID' value='1'/>
      <enumerator name='TUTTI_ERROR_UNSUPPORTED' value='2'/>
      <enumerator name='TUTTI_ERROR_RESOURCE' value='3'/>
      <enumerator name='TUTTI_ERROR_TIMEOUT' value='4'/>
      <enumerator name='TUTTI_ERROR_ABORTED' value='5'/>
      <enumerator name='TUTTI_ERROR_LOST' value='6'/>
    </enum-decl>
    <enum-decl name='tutti_end_kind' is-non-reachable='yes' id='93ea1303'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='TUTTI_END_LOCAL' value='0'/>
      <enumerator name='TUTTI_END_PEER' value='1'/>
      <enumerator name='TUTTI_END_FIFO' value='2'/>
    </enum-decl>
    <enum-decl name='tutti_group_mode' is-non-reachable='yes' id='a602cc60'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='TUTTI_CROSS_REPLICA' value='0'/>
      <enumerator name='TUTTI_CROSS_PARTITION' value='1'/>
      <enumerator name='TUTTI_CROSS_REPLICA_AND_PARTITION' value='2'/>
      <enumerator name='TUTTI_FLATTENED_ID' value='3'/>
    </enum-decl>
    <enum-decl name='tutti_library' is-non-reachable='yes' id='395fbffe'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='TUTTI_LIBRARY_TUTTI' value='0'/>
      <enumerator name='TUTTI_LIBRARY_NCCL' value='1'/>
    </enum-decl>
    <enum-decl name='tutti_log_level' is-non-reachable='yes' id='1d4c8512'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='TUTTI_LOG_WARNING' value='0'/>
      <enumerator name='TUTTI_LOG_INFO' value='1'/>
      <enumerator name='TUTTI_LOG_DEBUG' value='2'/>
    </enum-decl>
    <enum-decl name='tutti_memory_space' is-non-reachable='yes' id='246c9561'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='TUTTI_ON_HOST' value='0'/>
      <enumerator name='TUTTI_ON_DEVICE' value='1'/>
    </enum-decl>
    <enum-decl name='tutti_op' is-non-reachable='yes' id='34bfa9b4'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='TUTTI_ALL_REDUCE' value='0'/>
      <enumerator name='TUTTI_ALL_GATHER' value='1'/>
      <enumerator name='TUTTI_REDUCE_SCATTER' value='2'/>
      <enumerator name='TUTTI_ALL_TO_ALL' value='3'/>
      <enumerator name='TUTTI_RAGGED_ALL_TO_ALL' value='4'/>
      <enumerator name='TUTTI_PERMUTE' value='5'/>
      <enumerator name='TUTTI_BROADCAST' value='6'/>
      <enumerator name='TUTTI_REDUCE' value='7'/>
    </enum-decl>
    <enum-decl name='tutti_peer_access' is-non-reachable='yes' id='829c27e6'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='TUTTI_ANY_ACCESS' value='0'/>
      <enumerator name='TUTTI_WITH_PEER_ACCESS' value='1'/>
      <enumerator name='TUTTI_WITHOUT_PEER_ACCESS' value='2'/>
    </enum-decl>
    <enum-decl name='tutti_protocol' is-non-reachable='yes' id='8c5134cf'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='TUTTI_PROTOCOL_AUTO' value='0'/>
      <enumerator name='TUTTI_SIMPLE' value='1'/>
      <enumerator name='TUTTI_LL' value='2'/>
      <enumerator name='TUTTI_LL128' value='3'/>
      <enumerator name='TUTTI_NO_PROTOCOL' value='4'/>
    </enum-decl>
    <enum-decl name='tutti_reducer' is-non-reachable='yes' id='2c5ed3ad'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='TUTTI_NO_REDUCER' value='0'/>
      <enumerator name='TUTTI_SUM' value='1'/>
      <enumerator name='TUTTI_PRODUCT' value='2'/>
      <enumerator name='TUTTI_MIN' value='3'/>
      <enumerator name='TUTTI_MAX' value='4'/>
      <enumerator name='TUTTI_AND' value='5'/>
      <enumerator name='TUTTI_OR' value='6'/>
      <enumerator name='TUTTI_XOR' value='7'/>
      <enumerator name='TUTTI_OTHER_REDUCER' value='8'/>
      <enumerator name='TUTTI_MEAN' value='9'/>
    </enum-decl>
    <enum-decl name='tutti_stream_kind' is-non-reachable='yes' id='c3abc146'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='TUTTI_STREAM_COLLECTIVE' value='0'/>
      <enumerator name='TUTTI_STREAM_P2P0' value='1'/>
      <enumerator name='TUTTI_STREAM_P2P1' value='2'/>
      <enumerator name='TUTTI_STREAM_MEMCPY' value='3'/>
    </enum-decl>
    <enum-decl name='tutti_thunk_kind' is-non-reachable='yes' id='c23922dc'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='TUTTI_THUNK_START' value='0'/>
      <enumerator name='TUTTI_THUNK_DONE' value='1'/>
      <enumerator name='TUTTI_THUNK_COPY' value='2'/>
      <enumerator name='TUTTI_THUNK_TRANSPOSE' value='3'/>
      <enumerator name='TUTTI_THUNK_ZERO' value='4'/>
      <enumerator name='TUTTI_THUNK_CONSTANT' value='5'/>
      <enumerator name='TUTTI_THUNK_REPLICA_ID' value='6'/>
      <enumerator name='TUTTI_THUNK_PARTITION_ID' value='7'/>
      <enumerator name='TUTTI_THUNK_SEND' value='8'/>
      <enumerator name='TUTTI_THUNK_SEND_DONE' value='9'/>
      <enumerator name='TUTTI_THUNK_RECV' value='10'/>
      <enumerator name='TUTTI_THUNK_RECV_DONE' value='11'/>
      <enumerator name='TUTTI_THUNK_WHILE' value='12'/>
      <enumerator name='TUTTI_THUNK_CONDITIONAL' value='13'/>
      <enumerator name='TUTTI_THUNK_CALL' value='14'/>
      <enumerator name='TUTTI_THUNK_COMMAND_BUFFER' value='15'/>
      <enumerator name='TUTTI_THUNK_GROUP' value='16'/>
      <enumerator name='TUTTI_THUNK_COMPUTE' value='17'/>
      <enumerator name='TUTTI_THUNK_HOST' value='18'/>
      <enumerator name='TUTTI_THUNK_PAD_TO_STATIC' value='19'/>
      <enumerator name='TUTTI_THUNK_SLICE_TO_DYNAMIC' value='20'/>
      <enumerator name='TUTTI_THUNK_RNG_STATE' value='21'/>
    </enum-decl>
    <enum-decl name='tutti_type' is-non-reachable='yes' id='81398f33'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='TUTTI_PRED' value='1'/>
      <enumerator name='TUTTI_S8' value='2'/>
      <enumerator name='TUTTI_S16' value='3'/>
      <enumerator name='TUTTI_S32' value='4'/>
      <enumerator name='TUTTI_S64' value='5'/>
      <enumerator name='TUTTI_U8' value='6'/>
      <enumerator name='TUTTI_U16' value='7'/>
      <enumerator name='TUTTI_U32' value='8'/>
      <enumerator name='TUTTI_U64' value='9'/>
      <enumerator name='TUTTI_F16' value='10'/>
      <enumerator name='TUTTI_F32' value='11'/>
      <enumerator name='TUTTI_F64' value='12'/>
      <enumerator name='TUTTI_TUPLE' value='13'/>
      <enumerator name='TUTTI_OPAQUE' value='14'/>
      <enumerator name='TUTTI_C64' value='15'/>
      <enumerator name='TUTTI_BF16' value='16'/>
      <enumerator name='TUTTI_TOKEN' value='17'/>
      <enumerator name='TUTTI_C128' value='18'/>
      <enumerator name='TUTTI_F8E5M2' value='19'/>
      <enumerator name='TUTTI_F8E4M3FN' value='20'/>
      <enumerator name='TUTTI_S4' value='21'/>
      <enumerator name='TUTTI_U4' value='22'/>
      <enumerator name='TUTTI_F8E4M3B11FNUZ' value='23'/>
      <enumerator name='TUTTI_F8E5M2FNUZ' value='24'/>
      <enumerator name='TUTTI_F8E4M3FNUZ' value='25'/>
      <enumerator name='TUTTI_S2' value='26'/>
      <enumerator name='TUTTI_U2' value='27'/>
      <enumerator name='TUTTI_F8E4M3' value='28'/>
      <enumerator name='TUTTI_F8E3M4' value='29'/>
      <enumerator name='TUTTI_S1' value='30'/>
      <enumerator name='TUTTI_U1' value='31'/>
      <enumerator name='TUTTI_F4E2M1FN' value='32'/>
      <enumerator name='TUTTI_F8E8M0FNU' value='33'/>
      <enumerator name='TUTTI_F6E3M2FN' value='35'/>
      <enumerator name='TUTTI_F6E2M3FN' value='36'/>
    </enum-decl>
    <enum-decl name='tutti_verdict' is-non-reachable='yes' id='a2ab464c'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='TUTTI_VERDICT_CLEAN' value='0'/>
      <enumerator name='TUTTI_VERDICT_WARNING' value='1'/>
      <enumerator name='TUTTI_VERDICT_ERROR' value='2'/>
    </enum-decl>
    <type-decl name='int' size-in-bits='32' id='95e97e5e'/>
    <array-type-def dimensions='1' type-id='95e97e5e' size-in-bits='64' id='e4266c7e'>
      <subrange length='2' type-id='f0981eeb' id='52efc4ef'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='95e97e5e' size-in-bits='128' id='2020bac4'>
      <subrange length='4' type-id='f0981eeb' id='16fe7105'/>
    </array-type-def>
    <type-decl name='long double' size-in-bits='128' id='a0eb0f09'/>
    <type-decl name='long int' size-in-bits='64' id='95e97e5f'/>
    <type-decl name='long long int' size-in-bits='64' id='95e97e60'/>
    <type-decl name='short int' size-in-bits='16' id='95e97e61'/>
    <type-decl name='signed char' size-in-bits='8' id='28577a57'/>
    <class-decl name='__fsid_t' size-in-bits='64' is-struct='yes' is-non-reachable='yes' naming-typedef-id='0f35d263' visibility='default' id='ea35c84a'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='__val' type-id='e4266c7e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='max_align_t' size-in-bits='256' is-struct='yes' is-non-reachable='yes' naming-typedef-id='a63e493f' visibility='default' id='8e086428'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='__max_align_ll' type-id='95e97e60' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='__max_align_ld' type-id='a0eb0f09' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_array_info' size-in-bits='512' is-struct='yes' is-non-reachable='yes' visibility='default' id='c58acc18'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='type' type-id='4d515977' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='rank' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='dims' type-id='505bed1a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='elements' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='bytes' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='reserved' type-id='85c64d26' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_axis' size-in-bits='192' is-struct='yes' is-non-reachable='yes' visibility='default' id='791d5437'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='from_stride' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='to_stride' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_breakdown_info' size-in-bits='1280' is-struct='yes' is-non-reachable='yes' visibility='default' id='917dc57a'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='flop_utilization' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='sources' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='buffers' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='input_bytes' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='output_bytes' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='temporary_bytes' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='staging_bytes' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='fragmentation_bytes' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='peak_thunk' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='thunk_bytes' type-id='505bed1a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='intervals' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='interval_bytes' type-id='505bed1a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='peak_interval' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='reserved' type-id='c5d13f42' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_candidate' size-in-bits='960' is-struct='yes' is-non-reachable='yes' visibility='default' id='4d967443'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='algorithm' type-id='f31ae56c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='protocol' type-id='e5b6470b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='channels' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='latency_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='transfer_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='time_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='bytes_inside' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='bytes_between' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='fill_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='link_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='nic_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='copy_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='reserved' type-id='85c64d26' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_chunk' size-in-bits='128' is-struct='yes' is-non-reachable='yes' visibility='default' id='b26553f7'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='offset' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='bytes' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_clique_key' size-in-bits='768' is-struct='yes' is-non-reachable='yes' visibility='default' id='2fb36719'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='devices' type-id='6d60f45d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='local_count' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='stream_id' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='stream_kind' type-id='39e0c692' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='participants' type-id='e875867f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='has_root' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='root' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='incarnation_count' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='incarnations' type-id='713a56f5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='reserved' type-id='85c64d26' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_collective_info' size-in-bits='1664' is-struct='yes' is-non-reachable='yes' visibility='default' id='8a568893'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='op' type-id='aae56770' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='bytes' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='algorithm' type-id='f31ae56c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='protocol' type-id='e5b6470b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='time_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='bytes_inside' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='bytes_between' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='channels' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='executions' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='mode' type-id='776bab34' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='groups' type-id='e875867f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='pairs' type-id='e875867f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='reducer' type-id='df6a39a9' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='prescale' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='postscale' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='is_mean' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='968'>
        <var-decl name='is_packed' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='op_name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1088'>
        <var-decl name='source' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1152'>
        <var-decl name='has_dynamic_root' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1216'>
        <var-decl name='reserved' type-id='c5c8f07d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_collective_options' size-in-bits='704' is-struct='yes' is-non-reachable='yes' visibility='default' id='28428303'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='groups' type-id='e875867f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='mode' type-id='776bab34' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='reducer' type-id='df6a39a9' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='dimension' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='has_dynamic_root' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='reserved' type-id='c5c8f07d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_comm_options' size-in-bits='1088' is-struct='yes' is-non-reachable='yes' visibility='default' id='ea900ae3'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='processes' type-id='6d60f45d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='process_count' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='timeout_seconds' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='processors' type-id='6d60f45d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='reproducible' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='algorithm' type-id='f31ae56c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='protocol' type-id='e5b6470b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='selections' type-id='392d8533' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='selection_count' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='reserved' type-id='c5d13f42' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_cost_query' size-in-bits='896' is-struct='yes' is-non-reachable='yes' visibility='default' id='b609ebc0'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='op' type-id='aae56770' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='bytes' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='nodes' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='devices_per_node' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='groups' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='library' type-id='1e848b32' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='algorithm' type-id='f31ae56c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='protocol' type-id='e5b6470b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='reproducible' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='has_dynamic_root' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='reserved' type-id='c5c8f07d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_device_mesh' size-in-bits='384' is-struct='yes' is-non-reachable='yes' visibility='default' id='ac22cfc8'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='axes' type-id='a0837e4a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='axis_count' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='reserved' type-id='85c64d26' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_end' size-in-bits='128' is-struct='yes' is-non-reachable='yes' visibility='default' id='7efd385f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='kind' type-id='eb5383a7' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='peer' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='buffer' type-id='6464cbc5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='' type-id='ac5ab595' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_estimate' size-in-bits='31104' is-struct='yes' is-non-reachable='yes' visibility='default' id='d5c5953c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='count' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='candidates' type-id='6dc6e7c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='30784'>
        <var-decl name='bound_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='30848'>
        <var-decl name='reserved' type-id='85c64d26' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_exchange' size-in-bits='832' is-struct='yes' is-non-reachable='yes' visibility='default' id='9f7b2973'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='process' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='processes' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='context' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='put' type-id='041d1577' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='get' type-id='750dd866' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='fence' type-id='0cd880f4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='reserved' type-id='c5d13f42' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_finding' size-in-bits='704' is-struct='yes' is-non-reachable='yes' visibility='default' id='82dcd66b'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='severity' type-id='79aafae8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='cause' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='instruction' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='source' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='line' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='message' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='advice' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='reserved' type-id='85c64d26' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_forced_algorithm' size-in-bits='384' is-struct='yes' is-non-reachable='yes' visibility='default' id='bc889d45'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='collective' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='algorithm' type-id='f31ae56c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='reserved' type-id='85c64d26' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_groups' size-in-bits='192' is-struct='yes' is-non-reachable='yes' visibility='default' id='d42f8862'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='count' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='starts' type-id='6d60f45d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='ids' type-id='6d60f45d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_job_options' size-in-bits='832' is-struct='yes' is-non-reachable='yes' visibility='default' id='ade81000'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='exchange' type-id='10449bf4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='transport' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='interface' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='adapters' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='transport_options' type-id='13956559' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='reserved' type-id='c5d13f42' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_label' size-in-bits='256' is-struct='yes' is-non-reachable='yes' visibility='default' id='43b649a8'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='text' type-id='16dc656a' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_labelled_plan' size-in-bits='384' is-struct='yes' is-non-reachable='yes' visibility='default' id='cfb2702d'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='label' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='plan' type-id='3f945476' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='reserved' type-id='85c64d26' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_link_info' size-in-bits='512' is-struct='yes' is-non-reachable='yes' visibility='default' id='208b34bb'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='kind' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='hops' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='gb_per_s' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='has_peer_memory' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='200'>
        <var-decl name='has_direct_access' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='208'>
        <var-decl name='keeps_lines' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='216'>
        <var-decl name='needs_flush' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='reserved' type-id='85c64d26' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_live_buffer' size-in-bits='704' is-struct='yes' is-non-reachable='yes' visibility='default' id='580ed9bb'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='kind' type-id='7ea377a0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='shape' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='op_name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='source' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='line' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='count' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='bytes' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='reserved' type-id='85c64d26' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_logger' size-in-bits='448' is-struct='yes' is-non-reachable='yes' visibility='default' id='f70f465e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='write' type-id='3dfd4950' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='context' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='level' type-id='59978ea6' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='reserved' type-id='85c64d26' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_measured_time' size-in-bits='512' is-struct='yes' is-non-reachable='yes' visibility='default' id='03b4f92a'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='is_measured' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='8'>
        <var-decl name='has_wait' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='time_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='wait_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='median_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='executions' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='reserved' type-id='c5bff621' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_measurement' size-in-bits='1216' is-struct='yes' is-non-reachable='yes' visibility='default' id='a49fae4e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='query' type-id='8c275b79' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='time_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='reserved' type-id='85c64d26' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_measurement_options' size-in-bits='832' is-struct='yes' is-non-reachable='yes' visibility='default' id='52d1e397'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='file' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='system' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='op' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='nodes' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='devices_per_node' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='algorithm' type-id='f31ae56c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='reserved' type-id='c5d13f42' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_mesh_placement_info' size-in-bits='1024' is-struct='yes' is-non-reachable='yes' visibility='default' id='a905d000'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='assignment' type-id='d2793254' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='replicas' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='partitions' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='global_ids' type-id='6d60f45d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='step_time_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='default_step_time_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='candidates' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='jax_code' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='warning' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='reserved' type-id='c5d13f42' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_module_options' size-in-bits='704' is-struct='yes' is-non-reachable='yes' visibility='default' id='1786b497'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='file' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='replicas' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='partitions' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='default_replicas' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='default_partitions' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='reserved' type-id='c5d13f42' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_named_axis' size-in-bits='384' is-struct='yes' is-non-reachable='yes' visibility='default' id='eda56fe9'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='size' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='reserved' type-id='85c64d26' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_optimization' size-in-bits='704' is-struct='yes' is-non-reachable='yes' visibility='default' id='fc95600f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='time_before_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='exposed_before_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='peak_before_bytes' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='memory_limit' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='unlimited_time_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='unlimited_peak_bytes' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='pass_count' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='reserved' type-id='85c64d26' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_plan_info' size-in-bits='1216' is-struct='yes' is-non-reachable='yes' visibility='default' id='fe99d18a'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='replicas' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='partitions' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='inputs' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='outputs' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='collectives' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='sends' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='step_time_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='peak_bytes' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='warning' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='note_count' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='notes' type-id='13956559' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='is_reproducible' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='608'>
        <var-decl name='thunks' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='allocations' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='672'>
        <var-decl name='transfers' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='first_fallback' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='736'>
        <var-decl name='fallback_count' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='host_bytes' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='library_name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='tutti_step_time_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='reserved' type-id='85c64d26' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_plan_options' size-in-bits='2048' is-struct='yes' is-non-reachable='yes' visibility='default' id='8348e61c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='topology' type-id='3ae885ac' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='assignment' type-id='d2793254' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='library' type-id='1e848b32' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='algorithm' type-id='f31ae56c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='protocol' type-id='e5b6470b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='trip_counts' type-id='598c3d52' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='trip_count_count' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='forced' type-id='0a8c1412' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='forced_count' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='480'>
        <var-decl name='reproducible' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='488'>
        <var-decl name='optimize' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='memory_limit' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='logger' type-id='1fbd1abf' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='prefer_vendor_library' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1088'>
        <var-decl name='mesh' type-id='344ff377' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1152'>
        <var-decl name='notes' type-id='13956559' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1216'>
        <var-decl name='reserved' type-id='af0e79fc' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_processor_info' size-in-bits='576' is-struct='yes' is-non-reachable='yes' visibility='default' id='be9733ff'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='architecture' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='pci_address' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='memory_bytes' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='cores' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='wave' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='library' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='library_version' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='reserved' type-id='c1c22e6c' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_profile_module_info' size-in-bits='768' is-struct='yes' is-non-reachable='yes' visibility='default' id='635fe745'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='id' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='has_hlo' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='devices' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='time_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='reserved' type-id='c5d13f42' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_profile_summary' size-in-bits='2240' is-struct='yes' is-non-reachable='yes' visibility='default' id='0282dda8'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='has_profile' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='devices' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='runs' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='step_time_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='kernels' type-id='32d41312' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='collectives' type-id='32d41312' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1600'>
        <var-decl name='unmatched' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1664'>
        <var-decl name='unmatched_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1728'>
        <var-decl name='reserved' type-id='c5d13f42' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_profile_totals' size-in-bits='704' is-struct='yes' is-non-reachable='yes' visibility='default' id='50ad249b'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='measured' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='unmeasured' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='measured_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='wait_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='predicted_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='unmeasured_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='median_error' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='p90_error' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='reserved' type-id='85c64d26' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_ranks' size-in-bits='128' is-struct='yes' is-non-reachable='yes' visibility='default' id='13b28255'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='count' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='ranks' type-id='6d60f45d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_replay_options' size-in-bits='704' is-struct='yes' is-non-reachable='yes' visibility='default' id='91cd6d58'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='topology' type-id='3ae885ac' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='scale' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='most_trips' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='reserved' type-id='c5d13f42' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_runtime_options' size-in-bits='1792' is-struct='yes' is-non-reachable='yes' visibility='default' id='f45cc1cb'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='backend' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='timeout_seconds' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='pin_threads' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='backend_options' type-id='13956559' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='job' type-id='fca1edef' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='logger' type-id='1fbd1abf' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='allow_ambiguous' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='reserved' type-id='f3136236' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_saving' size-in-bits='448' is-struct='yes' is-non-reachable='yes' visibility='default' id='b97634a8'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='pass' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='collectives' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='saved_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='reserved' type-id='85c64d26' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_selection' size-in-bits='448' is-struct='yes' is-non-reachable='yes' visibility='default' id='04873504'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='op' type-id='aae56770' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='most_nodes' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='most_ranks_per_node' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='peer_access' type-id='51e8f742' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='most_bytes' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='algorithm' type-id='f31ae56c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='protocol' type-id='e5b6470b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='channels' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='is_only_reproducible' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='reserved' type-id='c1c22e6c' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_slice' size-in-bits='256' is-struct='yes' is-non-reachable='yes' visibility='default' id='ae99ed68'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='allocation' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='offset' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='size' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='buffer' type-id='95e97e5e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_source_time' size-in-bits='768' is-struct='yes' is-non-reachable='yes' visibility='default' id='be355729'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='source' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='op_name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='line' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='thunks' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='runs' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='time_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='flops' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='flop_utilization' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='reserved' type-id='85c64d26' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_status' size-in-bits='256' is-struct='yes' is-non-reachable='yes' visibility='default' id='829ab45c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='source' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='tag' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='count' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='reserved' type-id='c1c22e6c' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_step_info' size-in-bits='448' is-struct='yes' is-non-reachable='yes' visibility='default' id='aac926ad'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='source_count' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='target_count' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='sources' type-id='8a2113b2' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='targets' type-id='8a2113b2' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='reserved' type-id='85c64d26' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_step_time' size-in-bits='1536' is-struct='yes' is-non-reachable='yes' visibility='default' id='99ecdd9c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='time_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='compute_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='communication_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='exposed_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='overlapped_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='serial_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='critical_compute_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='critical_communication_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='flops' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='matmul_flops' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='attention_flops' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='memory_traffic_bytes' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='bytes_inside' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='bytes_between' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='unpriced_thunks' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='928'>
        <var-decl name='unknown_loops' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='is_scheduled' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='slowdown_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1088'>
        <var-decl name='host_link_bytes' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1152'>
        <var-decl name='peer_wait_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1216'>
        <var-decl name='device_classes' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='reserved' type-id='85c64d26' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_steps_info' size-in-bits='1088' is-struct='yes' is-non-reachable='yes' visibility='default' id='34e95aca'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='rank' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='size' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='devices' type-id='6d60f45d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='chunks' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='lanes' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='step_counts' type-id='2020bac4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='signal_before' type-id='1475a59a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='await_before' type-id='1475a59a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='signal_after' type-id='1475a59a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='await_after' type-id='1475a59a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='reserved' type-id='85c64d26' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_steps_options' size-in-bits='640' is-struct='yes' is-non-reachable='yes' visibility='default' id='6961c65c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='channel' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='has_peer_memory' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='line_bytes' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='root' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='reserved' type-id='c5c8f07d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_storage' size-in-bits='512' is-struct='yes' is-non-reachable='yes' visibility='default' id='c57fa4d7'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='allocation' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='bytes' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='minor_to_major' type-id='505bed1a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='element_bits' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='reserved' type-id='85c64d26' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_task' size-in-bits='1088' is-struct='yes' is-non-reachable='yes' visibility='default' id='f484417f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='opcode' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='target' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='thunk' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='replica' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='partition' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='input_count' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='output_count' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='input_infos' type-id='3fd96e71' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='output_infos' type-id='3fd96e71' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='inputs' type-id='7acd98a2' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='outputs' type-id='7acd98a2' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='attribute_count' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='attribute_names' type-id='13956559' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='attribute_values' type-id='13956559' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='input_storage' type-id='63aac95a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='output_storage' type-id='63aac95a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='stream' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='processor' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_thunk_info' size-in-bits='1792' is-struct='yes' is-non-reachable='yes' visibility='default' id='b4f03c03'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='kind' type-id='790c5310' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='input_count' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='output_count' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='inputs' type-id='8f81fecf' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='outputs' type-id='8f81fecf' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='sequence_count' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='sequence_ends' type-id='6d60f45d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='next' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='time_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='collective' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='608'>
        <var-decl name='transfer' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='start' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='672'>
        <var-decl name='is_async' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='stream_kind' type-id='39e0c692' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='types' type-id='4e7e0517' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='row_bytes' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='most_trips' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='opcode' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1088'>
        <var-decl name='axis_count' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1152'>
        <var-decl name='axes' type-id='c1b5df00' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1216'>
        <var-decl name='from_bits' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1248'>
        <var-decl name='to_bits' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='reserved' type-id='c5d13f42' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_timing' size-in-bits='384' is-struct='yes' is-non-reachable='yes' visibility='default' id='177505b4'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='executions' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='time_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='reserved' type-id='85c64d26' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_transfer_info' size-in-bits='704' is-struct='yes' is-non-reachable='yes' visibility='default' id='e057b00a'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='is_send' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='channel' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='bytes' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='groups' type-id='e875867f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='pairs' type-id='e875867f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='bounds' type-id='505bed1a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='reserved' type-id='85c64d26' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_trip_count' size-in-bits='384' is-struct='yes' is-non-reachable='yes' visibility='default' id='638b65d1'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='loop' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='trips' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='reserved' type-id='85c64d26' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tutti_xla_estimate' size-in-bits='832' is-struct='yes' is-non-reachable='yes' visibility='default' id='9ffa9990'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='time_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='nccl_op_launch_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='nic_speed_gbps' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='chunk_prep_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='rtt_us' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='gpus_per_node' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='chunk_size_bytes' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='communicators' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='ranks' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='reserved' type-id='85c64d26' visibility='default'/>
      </data-member>
    </class-decl>
    <array-type-def dimensions='1' type-id='386a8860' size-in-bits='30720' id='6dc6e7c4'>
      <subrange length='32' type-id='f0981eeb' id='ae5bde82'/>
    </array-type-def>
    <typedef-decl name='__blkcnt64_t' type-id='95e97e5f' id='4e711bf1'/>
    <typedef-decl name='__blkcnt_t' type-id='95e97e5f' id='dbc43803'/>
    <typedef-decl name='__blksize_t' type-id='95e97e5f' id='d3f10a7f'/>
    <typedef-decl name='__caddr_t' type-id='26a90f95' id='5e5c3347'/>
    <typedef-decl name='__clock_t' type-id='95e97e5f' id='4d66c6d7'/>
    <typedef-decl name='__clockid_t' type-id='95e97e5e' id='08f9a87a'/>
    <typedef-decl name='__daddr_t' type-id='95e97e5e' id='b89ae26a'/>
    <typedef-decl name='__dev_t' type-id='f0981eeb' id='35ed8932'/>
    <typedef-decl name='__fsblkcnt64_t' type-id='f0981eeb' id='95fe1a02'/>
    <typedef-decl name='__fsblkcnt_t' type-id='f0981eeb' id='5848df78'/>
    <typedef-decl name='__fsfilcnt64_t' type-id='f0981eeb' id='0c3a4dde'/>
    <typedef-decl name='__fsfilcnt_t' type-id='f0981eeb' id='9d650af4'/>
    <typedef-decl name='__fsid_t' type-id='ea35c84a' id='0f35d263'/>
    <typedef-decl name='__fsword_t' type-id='95e97e5f' id='6028cbfe'/>
    <typedef-decl name='__gid_t' type-id='f0981eec' id='d94ec6d9'/>
    <typedef-decl name='__id_t' type-id='f0981eec' id='52c7754c'/>
    <typedef-decl name='__ino64_t' type-id='f0981eeb' id='71288a47'/>
    <typedef-decl name='__ino_t' type-id='f0981eeb' id='e43e523d'/>
    <typedef-decl name='__int16_t' type-id='95e97e61' id='03896e23'/>
    <typedef-decl name='__int32_t' type-id='95e97e5e' id='33f57a65'/>
    <typedef-decl name='__int64_t' type-id='95e97e5f' id='0c9942d2'/>
    <typedef-decl name='__int8_t' type-id='28577a57' id='2171a512'/>
    <typedef-decl name='__int_least16_t' type-id='03896e23' id='440a169d'/>
    <typedef-decl name='__int_least32_t' type-id='33f57a65' id='ddb72003'/>
    <typedef-decl name='__int_least64_t' type-id='0c9942d2' id='9defd94c'/>
    <typedef-decl name='__int_least8_t' type-id='2171a512' id='0496b3ac'/>
    <typedef-decl name='__intmax_t' type-id='95e97e5f' id='5b475db0'/>
    <typedef-decl name='__intptr_t' type-id='95e97e5f' id='1f01f664'/>
    <typedef-decl name='__key_t' type-id='95e97e5e' id='5b261fc2'/>
    <typedef-decl name='__loff_t' type-id='724e4de6' id='00c9d214'/>
    <typedef-decl name='__mode_t' type-id='f0981eec' id='e1c52942'/>
    <typedef-decl name='__nlink_t' type-id='f0981eeb' id='80f0b9df'/>
    <typedef-decl name='__off64_t' type-id='95e97e5f' id='724e4de6'/>
    <typedef-decl name='__off_t' type-id='95e97e5f' id='79989e9c'/>
    <typedef-decl name='__pid_t' type-id='95e97e5e' id='3629bad8'/>
    <typedef-decl name='__quad_t' type-id='95e97e5f' id='2632227a'/>
    <typedef-decl name='__rlim64_t' type-id='f0981eeb' id='8d03956f'/>
    <typedef-decl name='__rlim_t' type-id='f0981eeb' id='4eb8ed85'/>
    <typedef-decl name='__sig_atomic_t' type-id='95e97e5e' id='7b7dbec6'/>
    <typedef-decl name='__socklen_t' type-id='f0981eec' id='83f97a0a'/>
    <typedef-decl name='__ssize_t' type-id='95e97e5f' id='41060289'/>
    <typedef-decl name='__suseconds64_t' type-id='95e97e5f' id='194a2e3e'/>
    <typedef-decl name='__suseconds_t' type-id='95e97e5f' id='5b102a54'/>
    <typedef-decl name='__syscall_slong_t' type-id='95e97e5f' id='03085adc'/>
    <typedef-decl name='__syscall_ulong_t' type-id='f0981eeb' id='35a9dffa'/>
    <typedef-decl name='__time_t' type-id='95e97e5f' id='65eda9c0'/>
    <typedef-decl name='__timer_t' type-id='eaa32e2f' id='df209b60'/>
    <typedef-decl name='__u_char' type-id='002ac4a6' id='2a81e2b2'/>
    <typedef-decl name='__u_int' type-id='f0981eec' id='8ae6822f'/>
    <typedef-decl name='__u_long' type-id='f0981eeb' id='b23861b8'/>
    <typedef-decl name='__u_quad_t' type-id='f0981eeb' id='5f3d50a6'/>
    <typedef-decl name='__u_short' type-id='f0981eed' id='46c660f8'/>
    <typedef-decl name='__uid_t' type-id='f0981eec' id='cc5fcceb'/>
    <typedef-decl name='__uint16_t' type-id='f0981eed' id='253c2d2a'/>
    <typedef-decl name='__uint32_t' type-id='f0981eec' id='62f1140c'/>
    <typedef-decl name='__uint64_t' type-id='f0981eeb' id='8910171f'/>
    <typedef-decl name='__uint8_t' type-id='002ac4a6' id='c51d6389'/>
    <typedef-decl name='__uint_least16_t' type-id='253c2d2a' id='cb3515d8'/>
    <typedef-decl name='__uint_least32_t' type-id='62f1140c' id='462ad2fe'/>
    <typedef-decl name='__uint_least64_t' type-id='8910171f' id='df70464d'/>
    <typedef-decl name='__uint_least8_t' type-id='c51d6389' id='3c9f314f'/>
    <typedef-decl name='__uintmax_t' type-id='f0981eeb' id='04d82f4b'/>
    <typedef-decl name='__useconds_t' type-id='f0981eec' id='4e80d4b1'/>
    <typedef-decl name='int16_t' type-id='03896e23' id='23bd8cb5'/>
    <typedef-decl name='int32_t' type-id='33f57a65' id='3ff5601b'/>
    <typedef-decl name='int64_t' type-id='0c9942d2' id='9da381c4'/>
    <typedef-decl name='int8_t' type-id='2171a512' id='ee31ee44'/>
    <typedef-decl name='int_fast16_t' type-id='95e97e5f' id='c7815478'/>
    <typedef-decl name='int_fast32_t' type-id='95e97e5f' id='44f17a9e'/>
    <typedef-decl name='int_fast64_t' type-id='95e97e5f' id='4f17bd6d'/>
    <typedef-decl name='int_fast8_t' type-id='28577a57' id='498a9b6f'/>
    <typedef-decl name='int_least16_t' type-id='440a169d' id='6499745f'/>
    <typedef-decl name='int_least32_t' type-id='ddb72003' id='baede4c9'/>
    <typedef-decl name='int_least64_t' type-id='9defd94c' id='6400a046'/>
    <typedef-decl name='int_least8_t' type-id='0496b3ac' id='2e8077ee'/>
    <typedef-decl name='intmax_t' type-id='5b475db0' id='e104d842'/>
    <typedef-decl name='intptr_t' type-id='95e97e5f' id='33dbba72'/>
    <typedef-decl name='max_align_t' type-id='8e086428' id='a63e493f'/>
    <typedef-decl name='ptrdiff_t' type-id='95e97e5f' id='fc84bffe'/>
    <typedef-decl name='size_t' type-id='f0981eeb' id='b59d7dce'/>
    <typedef-decl name='tutti_algorithm' type-id='d457cb48' id='f31ae56c'/>
    <typedef-decl name='tutti_array_info' type-id='c58acc18' id='018aa651'/>
    <typedef-decl name='tutti_assignment' type-id='bcac6d7f' id='88e85c26'/>
    <typedef-decl name='tutti_axis' type-id='791d5437' id='8d7c5e3a'/>
    <typedef-decl name='tutti_breakdown' type-id='6651c4e9' id='9837591a'/>
    <typedef-decl name='tutti_breakdown_info' type-id='917dc57a' id='93d082cb'/>
    <typedef-decl name='tutti_buffer' type-id='a6202ac1' id='6464cbc5'/>
    <typedef-decl name='tutti_buffer_kind' type-id='89beb49c' id='7ea377a0'/>
    <typedef-decl name='tutti_builder' type-id='411319fd' id='91fd7876'/>
    <typedef-decl name='tutti_candidate' type-id='4d967443' id='386a8860'/>
    <typedef-decl name='tutti_chunk' type-id='b26553f7' id='09126f14'/>
    <typedef-decl name='tutti_clique_key' type-id='2fb36719' id='72a05b58'/>
    <typedef-decl name='tutti_code' type-id='f0cd3cf2' id='d202d85e'/>
    <typedef-decl name='tutti_collective_info' type-id='8a568893' id='c7c5cbbc'/>
    <typedef-decl name='tutti_collective_options' type-id='28428303' id='10e6e83e'/>
    <typedef-decl name='tutti_collector' type-id='8779feb0' id='bf6ae3ea'/>
    <typedef-decl name='tutti_comm' type-id='aaa02f32' id='e61440fb'/>
    <typedef-decl name='tutti_comm_options' type-id='ea900ae3' id='5e7a30f2'/>
    <typedef-decl name='tutti_cost_query' type-id='b609ebc0' id='8c275b79'/>
    <typedef-decl name='tutti_device_mesh' type-id='ac22cfc8' id='7f0a5e77'/>
    <typedef-decl name='tutti_end' type-id='7efd385f' id='5b3c811c'/>
    <typedef-decl name='tutti_end_kind' type-id='93ea1303' id='eb5383a7'/>
    <typedef-decl name='tutti_error' type-id='26fc3f54' id='592d1d7f'/>
    <typedef-decl name='tutti_estimate' type-id='d5c5953c' id='fd1bd0d5'/>
    <typedef-decl name='tutti_exchange' type-id='9f7b2973' id='f074c506'/>
    <typedef-decl name='tutti_executable' type-id='2ebc86a2' id='4310456f'/>
    <typedef-decl name='tutti_finding' type-id='82dcd66b' id='1d15d044'/>
    <typedef-decl name='tutti_findings' type-id='19a507c8' id='0056c695'/>
    <typedef-decl name='tutti_forced_algorithm' type-id='bc889d45' id='ad39aedc'/>
    <typedef-decl name='tutti_group_mode' type-id='a602cc60' id='776bab34'/>
    <typedef-decl name='tutti_groups' type-id='d42f8862' id='0b8cac5f'/>
    <typedef-decl name='tutti_handler' type-id='ed3b9b78' id='1addfce9'/>
    <typedef-decl name='tutti_job_options' type-id='ade81000' id='c0bc4a8f'/>
    <typedef-decl name='tutti_label' type-id='43b649a8' id='10cda417'/>
    <typedef-decl name='tutti_labelled_plan' type-id='cfb2702d' id='3cfdae72'/>
    <typedef-decl name='tutti_library' type-id='395fbffe' id='1e848b32'/>
    <typedef-decl name='tutti_link_info' type-id='208b34bb' id='940ec508'/>
    <typedef-decl name='tutti_live_buffer' type-id='580ed9bb' id='f5e32748'/>
    <typedef-decl name='tutti_log_level' type-id='1d4c8512' id='59978ea6'/>
    <typedef-decl name='tutti_logger' type-id='f70f465e' id='1fbd1abf'/>
    <typedef-decl name='tutti_measured_time' type-id='03b4f92a' id='917f8a0d'/>
    <typedef-decl name='tutti_measurement' type-id='a49fae4e' id='ef63d7e5'/>
    <typedef-decl name='tutti_measurement_options' type-id='52d1e397' id='c45ec440'/>
    <typedef-decl name='tutti_memory_space' type-id='246c9561' id='ca159515'/>
    <typedef-decl name='tutti_mesh_placement' type-id='f28ce3ab' id='5022ac16'/>
    <typedef-decl name='tutti_mesh_placement_info' type-id='a905d000' id='f90e8d2f'/>
    <typedef-decl name='tutti_module' type-id='a3af5f4e' id='d724b1bb'/>
    <typedef-decl name='tutti_module_options' type-id='1786b497' id='3d86d9b2'/>
    <typedef-decl name='tutti_named_axis' type-id='eda56fe9' id='7abaab54'/>
    <typedef-decl name='tutti_op' type-id='34bfa9b4' id='aae56770'/>
    <typedef-decl name='tutti_optimization' type-id='fc95600f' id='f030c47e'/>
    <typedef-decl name='tutti_peer_access' type-id='829c27e6' id='51e8f742'/>
    <typedef-decl name='tutti_piece_collector' type-id='74a810ee' id='17ee3a97'/>
    <typedef-decl name='tutti_plan' type-id='dc04e339' id='f7f40748'/>
    <typedef-decl name='tutti_plan_info' type-id='fe99d18a' id='44ca6935'/>
    <typedef-decl name='tutti_plan_options' type-id='8348e61c' id='178ee9d5'/>
    <typedef-decl name='tutti_processor_info' type-id='be9733ff' id='ed78a5c2'/>
    <typedef-decl name='tutti_producer' type-id='f096f2e7' id='2640f329'/>
    <typedef-decl name='tutti_profile' type-id='f5dd2ecf' id='f0f4a3a0'/>
    <typedef-decl name='tutti_profile_module_info' type-id='635fe745' id='19e8e75e'/>
    <typedef-decl name='tutti_profile_summary' type-id='0282dda8' id='13ef32db'/>
    <typedef-decl name='tutti_profile_totals' type-id='50ad249b' id='32d41312'/>
    <typedef-decl name='tutti_protocol' type-id='8c5134cf' id='e5b6470b'/>
    <typedef-decl name='tutti_ranks' type-id='13b28255' id='1475a59a'/>
    <typedef-decl name='tutti_reducer' type-id='2c5ed3ad' id='df6a39a9'/>
    <typedef-decl name='tutti_ref' type-id='95e97e5e' id='52720da0'/>
    <typedef-decl name='tutti_region' type-id='bee0372e' id='86316087'/>
    <typedef-decl name='tutti_replay_options' type-id='91cd6d58' id='60d3b945'/>
    <typedef-decl name='tutti_request' type-id='d2981e7f' id='9fcb6d90'/>
    <typedef-decl name='tutti_runtime' type-id='5b10d56a' id='e84e14c1'/>
    <typedef-decl name='tutti_runtime_options' type-id='f45cc1cb' id='73d28d14'/>
    <typedef-decl name='tutti_saving' type-id='b97634a8' id='0169599d'/>
    <typedef-decl name='tutti_selection' type-id='04873504' id='3135497b'/>
    <typedef-decl name='tutti_simt_stream' type-id='bbd81ea8' id='0ff8e45b'/>
    <typedef-decl name='tutti_slice' type-id='ae99ed68' id='50dd260f'/>
    <typedef-decl name='tutti_source_time' type-id='be355729' id='4e7867be'/>
    <typedef-decl name='tutti_status' type-id='829ab45c' id='b62b1299'/>
    <typedef-decl name='tutti_step_info' type-id='aac926ad' id='fb702bd6'/>
    <typedef-decl name='tutti_step_time' type-id='99ecdd9c' id='87a1747f'/>
    <typedef-decl name='tutti_steps' type-id='58d4f179' id='8a0e0c6a'/>
    <typedef-decl name='tutti_steps_info' type-id='34e95aca' id='16eb465b'/>
    <typedef-decl name='tutti_steps_options' type-id='6961c65c' id='d169d8cb'/>
    <typedef-decl name='tutti_storage' type-id='c57fa4d7' id='1487dc24'/>
    <typedef-decl name='tutti_stream_kind' type-id='c3abc146' id='39e0c692'/>
    <typedef-decl name='tutti_task' type-id='f484417f' id='0c7b1706'/>
    <typedef-decl name='tutti_thunk_info' type-id='b4f03c03' id='fef6395e'/>
    <typedef-decl name='tutti_thunk_kind' type-id='c23922dc' id='790c5310'/>
    <typedef-decl name='tutti_timing' type-id='177505b4' id='8d9f5d09'/>
    <typedef-decl name='tutti_topology' type-id='8a37b6c7' id='ee3958fe'/>
    <typedef-decl name='tutti_transfer_info' type-id='e057b00a' id='62642b89'/>
    <typedef-decl name='tutti_trip_count' type-id='638b65d1' id='fd3ea2dc'/>
    <typedef-decl name='tutti_type' type-id='81398f33' id='4d515977'/>
    <typedef-decl name='tutti_verdict' type-id='a2ab464c' id='79aafae8'/>
    <typedef-decl name='tutti_xla_estimate' type-id='9ffa9990' id='66e66481'/>
    <typedef-decl name='uint16_t' type-id='253c2d2a' id='149c6638'/>
    <typedef-decl name='uint32_t' type-id='62f1140c' id='8f92235e'/>
    <typedef-decl name='uint64_t' type-id='8910171f' id='9c313c2d'/>
    <typedef-decl name='uint8_t' type-id='c51d6389' id='b96825af'/>
    <typedef-decl name='uint_fast16_t' type-id='f0981eeb' id='825e3f13'/>
    <typedef-decl name='uint_fast32_t' type-id='f0981eeb' id='b2cbde55'/>
    <typedef-decl name='uint_fast64_t' type-id='f0981eeb' id='8b6fa6c2'/>
    <typedef-decl name='uint_fast8_t' type-id='002ac4a6' id='74ceb242'/>
    <typedef-decl name='uint_least16_t' type-id='cb3515d8' id='188d82c6'/>
    <typedef-decl name='uint_least32_t' type-id='462ad2fe' id='719f6a80'/>
    <typedef-decl name='uint_least64_t' type-id='df70464d' id='f16cd063'/>
    <typedef-decl name='uint_least8_t' type-id='3c9f314f' id='37e32ef5'/>
    <typedef-decl name='uintmax_t' type-id='04d82f4b' id='f8b828c9'/>
    <typedef-decl name='uintptr_t' type-id='f0981eeb' id='e475ab95'/>
    <typedef-decl name='wchar_t' type-id='95e97e5e' id='928221d2'/>
    <array-type-def dimensions='1' type-id='9c313c2d' size-in-bits='832' id='af0e79fc'>
      <subrange length='13' type-id='f0981eeb' id='487fded1'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='9c313c2d' size-in-bits='960' id='f3136236'>
      <subrange length='15' type-id='f0981eeb' id='8484ba73'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='9c313c2d' size-in-bits='128' id='c1c22e6c'>
      <subrange length='2' type-id='f0981eeb' id='52efc4ef'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='9c313c2d' size-in-bits='192' id='c5bff621'>
      <subrange length='3' type-id='f0981eeb' id='56f209d2'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='9c313c2d' size-in-bits='256' id='85c64d26'>
      <subrange length='4' type-id='f0981eeb' id='16fe7105'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='9c313c2d' size-in-bits='448' id='c5c8f07d'>
      <subrange length='7' type-id='f0981eeb' id='16fc326e'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='9c313c2d' size-in-bits='512' id='c5d13f42'>
      <subrange length='8' type-id='f0981eeb' id='56e0c0b1'/>
    </array-type-def>
    <union-decl name='__anonymous_union__' size-in-bits='32' is-anonymous='yes' visibility='default' is-non-reachable='yes' id='ac5ab595'>
      <data-member access='public'>
        <var-decl name='chunk' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='link' type-id='95e97e5e' visibility='default'/>
      </data-member>
    </union-decl>
    <type-decl name='unnamed-enum-underlying-type-32' is-anonymous='yes' size-in-bits='32' alignment-in-bits='32' id='9cac1fee'/>
    <type-decl name='unsigned char' size-in-bits='8' id='002ac4a6'/>
    <type-decl name='unsigned int' size-in-bits='32' id='f0981eec'/>
    <type-decl name='unsigned long int' size-in-bits='64' id='f0981eeb'/>
    <type-decl name='unsigned short int' size-in-bits='16' id='f0981eed'/>
    <pointer-type-def type-id='e0e37a39' size-in-bits='64' id='af3b614d'/>
    <pointer-type-def type-id='e4468a9b' size-in-bits='64' id='baccc5ef'/>
    <pointer-type-def type-id='4472dbf6' size-in-bits='64' id='3ccaf660'/>
    <pointer-type-def type-id='c01123ac' size-in-bits='64' id='4069fd4e'/>
    <pointer-type-def type-id='57a4c16f' size-in-bits='64' id='1707f623'/>
    <pointer-type-def type-id='c894953d' size-in-bits='64' id='d8e6b335'/>
    <pointer-type-def type-id='a84c031d' size-in-bits='64' id='26a90f95'/>
    <pointer-type-def type-id='89ff3e0b' size-in-bits='64' id='0f14c9c7'/>
    <pointer-type-def type-id='e5f36f01' size-in-bits='64' id='7c3be335'/>
    <pointer-type-def type-id='2f4a6188' size-in-bits='64' id='6f33a46a'/>
    <pointer-type-def type-id='9673c2a0' size-in-bits='64' id='3b8f0ac2'/>
    <pointer-type-def type-id='b415a750' size-in-bits='64' id='b7cda33a'/>
    <pointer-type-def type-id='5b94965b' size-in-bits='64' id='2f2c6607'/>
    <pointer-type-def type-id='1f3a0549' size-in-bits='64' id='c3e94165'/>
    <pointer-type-def type-id='a56eb35c' size-in-bits='64' id='423785ce'/>
    <pointer-type-def type-id='fcad224a' size-in-bits='64' id='b8146a0c'/>
    <pointer-type-def type-id='c1f4a8ff' size-in-bits='64' id='ba8132b3'/>
    <pointer-type-def type-id='375efdbf' size-in-bits='64' id='68ce478b'/>
    <pointer-type-def type-id='1add9dcf' size-in-bits='64' id='54ef00e3'/>
    <pointer-type-def type-id='f6296951' size-in-bits='64' id='6340b2bd'/>
    <pointer-type-def type-id='0bfb7a5b' size-in-bits='64' id='65c577af'/>
    <pointer-type-def type-id='1342d587' size-in-bits='64' id='d8a43c8b'/>
    <pointer-type-def type-id='035d4030' size-in-bits='64' id='c9a0cad2'/>
    <pointer-type-def type-id='26a90f95' size-in-bits='64' id='9b23c9ad'/>
    <qualified-type-def type-id='a84c031d' const='yes' id='9b45d938'/>
    <pointer-type-def type-id='9b45d938' size-in-bits='64' id='80f4b756'/>
    <pointer-type-def type-id='403dbc71' size-in-bits='64' id='e5f872ed'/>
    <pointer-type-def type-id='7c61210a' size-in-bits='64' id='39f79d6c'/>
    <pointer-type-def type-id='9253ddab' size-in-bits='64' id='89c6b5ff'/>
    <pointer-type-def type-id='59651c8f' size-in-bits='64' id='e49f92a3'/>
    <pointer-type-def type-id='d7565b3f' size-in-bits='64' id='1822bbab'/>
    <pointer-type-def type-id='5cdb16c5' size-in-bits='64' id='24cb27b1'/>
    <pointer-type-def type-id='4effb9b5' size-in-bits='64' id='8f9e7b71'/>
    <pointer-type-def type-id='e76a4398' size-in-bits='64' id='e88f11ea'/>
    <pointer-type-def type-id='ff038e5e' size-in-bits='64' id='3e4245b8'/>
    <pointer-type-def type-id='a85ff436' size-in-bits='64' id='78e4d870'/>
    <pointer-type-def type-id='ca829b20' size-in-bits='64' id='7c84894a'/>
    <pointer-type-def type-id='ef94ed60' size-in-bits='64' id='3cbb0a0a'/>
    <pointer-type-def type-id='da22ad48' size-in-bits='64' id='465de82a'/>
    <pointer-type-def type-id='43affea5' size-in-bits='64' id='650a8621'/>
    <pointer-type-def type-id='d4ff3949' size-in-bits='64' id='bb71aa5d'/>
    <pointer-type-def type-id='68d93f78' size-in-bits='64' id='78c55d82'/>
    <pointer-type-def type-id='e696507d' size-in-bits='64' id='fae723b1'/>
    <qualified-type-def type-id='80f4b756' const='yes' id='b99c00c9'/>
    <pointer-type-def type-id='b99c00c9' size-in-bits='64' id='13956559'/>
    <pointer-type-def type-id='8205e42c' size-in-bits='64' id='913f279e'/>
    <pointer-type-def type-id='80f4b756' size-in-bits='64' id='7d3cd834'/>
    <qualified-type-def type-id='95e97e5e' const='yes' id='2448a865'/>
    <pointer-type-def type-id='2448a865' size-in-bits='64' id='6d60f45d'/>
    <qualified-type-def type-id='9da381c4' const='yes' id='f07b7694'/>
    <pointer-type-def type-id='f07b7694' size-in-bits='64' id='505bed1a'/>
    <qualified-type-def type-id='018aa651' const='yes' id='1bd7e241'/>
    <pointer-type-def type-id='1bd7e241' size-in-bits='64' id='3fd96e71'/>
    <qualified-type-def type-id='88e85c26' const='yes' id='afefc8f6'/>
    <pointer-type-def type-id='afefc8f6' size-in-bits='64' id='d2793254'/>
    <qualified-type-def type-id='8d7c5e3a' const='yes' id='7c5a052a'/>
    <pointer-type-def type-id='7c5a052a' size-in-bits='64' id='c1b5df00'/>
    <qualified-type-def type-id='9837591a' const='yes' id='db3f60ea'/>
    <pointer-type-def type-id='db3f60ea' size-in-bits='64' id='e4c54e40'/>
    <qualified-type-def type-id='91fd7876' const='yes' id='adb18746'/>
    <pointer-type-def type-id='adb18746' size-in-bits='64' id='da782f04'/>
    <qualified-type-def type-id='72a05b58' const='yes' id='a2af7248'/>
    <pointer-type-def type-id='a2af7248' size-in-bits='64' id='7c311046'/>
    <qualified-type-def type-id='10e6e83e' const='yes' id='ea85062e'/>
    <pointer-type-def type-id='ea85062e' size-in-bits='64' id='3368784c'/>
    <qualified-type-def type-id='e61440fb' const='yes' id='54dff3eb'/>
    <pointer-type-def type-id='54dff3eb' size-in-bits='64' id='5d8cb8d3'/>
    <qualified-type-def type-id='5e7a30f2' const='yes' id='e02adea2'/>
    <pointer-type-def type-id='e02adea2' size-in-bits='64' id='6b7c5018'/>
    <qualified-type-def type-id='8c275b79' const='yes' id='92caf089'/>
    <pointer-type-def type-id='92caf089' size-in-bits='64' id='b878d099'/>
    <qualified-type-def type-id='7f0a5e77' const='yes' id='e8980527'/>
    <pointer-type-def type-id='e8980527' size-in-bits='64' id='344ff377'/>
    <qualified-type-def type-id='5b3c811c' const='yes' id='45ba34ec'/>
    <pointer-type-def type-id='45ba34ec' size-in-bits='64' id='8a2113b2'/>
    <qualified-type-def type-id='592d1d7f' const='yes' id='f21784ef'/>
    <pointer-type-def type-id='f21784ef' size-in-bits='64' id='e006021f'/>
    <qualified-type-def type-id='f074c506' const='yes' id='9fa73c96'/>
    <pointer-type-def type-id='9fa73c96' size-in-bits='64' id='10449bf4'/>
    <qualified-type-def type-id='4310456f' const='yes' id='e38918ff'/>
    <pointer-type-def type-id='e38918ff' size-in-bits='64' id='05d2174f'/>
    <qualified-type-def type-id='0056c695' const='yes' id='46d224a5'/>
    <pointer-type-def type-id='46d224a5' size-in-bits='64' id='0bcf8d1d'/>
    <qualified-type-def type-id='ad39aedc' const='yes' id='8d1ceecc'/>
    <pointer-type-def type-id='8d1ceecc' size-in-bits='64' id='0a8c1412'/>
    <qualified-type-def type-id='0b8cac5f' const='yes' id='37462acf'/>
    <pointer-type-def type-id='37462acf' size-in-bits='64' id='e875867f'/>
    <qualified-type-def type-id='c0bc4a8f' const='yes' id='71e28b9f'/>
    <pointer-type-def type-id='71e28b9f' size-in-bits='64' id='fca1edef'/>
    <qualified-type-def type-id='3cfdae72' const='yes' id='3c26e042'/>
    <pointer-type-def type-id='3c26e042' size-in-bits='64' id='193343b8'/>
    <qualified-type-def type-id='ef63d7e5' const='yes' id='71240175'/>
    <pointer-type-def type-id='71240175' size-in-bits='64' id='7aae288d'/>
    <qualified-type-def type-id='c45ec440' const='yes' id='00b60ed0'/>
    <pointer-type-def type-id='00b60ed0' size-in-bits='64' id='1899938e'/>
    <qualified-type-def type-id='5022ac16' const='yes' id='281c4106'/>
    <pointer-type-def type-id='281c4106' size-in-bits='64' id='507a9844'/>
    <qualified-type-def type-id='d724b1bb' const='yes' id='10399e0b'/>
    <pointer-type-def type-id='10399e0b' size-in-bits='64' id='abb3edf3'/>
    <qualified-type-def type-id='3d86d9b2' const='yes' id='6dae0102'/>
    <pointer-type-def type-id='6dae0102' size-in-bits='64' id='d0ebd1f8'/>
    <qualified-type-def type-id='7abaab54' const='yes' id='64411ee4'/>
    <pointer-type-def type-id='64411ee4' size-in-bits='64' id='a0837e4a'/>
    <qualified-type-def type-id='f030c47e' const='yes' id='5c7df6ee'/>
    <pointer-type-def type-id='5c7df6ee' size-in-bits='64' id='5e4b768c'/>
    <pointer-type-def type-id='404ba514' size-in-bits='64' id='6fcfe786'/>
    <qualified-type-def type-id='f7f40748' const='yes' id='cb267b58'/>
    <pointer-type-def type-id='cb267b58' size-in-bits='64' id='3f945476'/>
    <qualified-type-def type-id='3f945476' const='yes' id='b6a940e9'/>
    <pointer-type-def type-id='b6a940e9' size-in-bits='64' id='4f70f2f9'/>
    <qualified-type-def type-id='178ee9d5' const='yes' id='00069de5'/>
    <pointer-type-def type-id='00069de5' size-in-bits='64' id='d96a6cdd'/>
    <qualified-type-def type-id='f0f4a3a0' const='yes' id='cc3c4330'/>
    <pointer-type-def type-id='cc3c4330' size-in-bits='64' id='9cdda1ee'/>
    <qualified-type-def type-id='52720da0' const='yes' id='e0188e90'/>
    <pointer-type-def type-id='e0188e90' size-in-bits='64' id='80a8aece'/>
    <qualified-type-def type-id='86316087' const='yes' id='6883c257'/>
    <pointer-type-def type-id='6883c257' size-in-bits='64' id='046b2ac7'/>
    <qualified-type-def type-id='60d3b945' const='yes' id='cd218595'/>
    <pointer-type-def type-id='cd218595' size-in-bits='64' id='aac58bad'/>
    <qualified-type-def type-id='e84e14c1' const='yes' id='a7868f31'/>
    <pointer-type-def type-id='a7868f31' size-in-bits='64' id='d3d34781'/>
    <qualified-type-def type-id='73d28d14' const='yes' id='e55d87c4'/>
    <pointer-type-def type-id='e55d87c4' size-in-bits='64' id='003cfbaa'/>
    <qualified-type-def type-id='3135497b' const='yes' id='700531cb'/>
    <pointer-type-def type-id='700531cb' size-in-bits='64' id='392d8533'/>
    <qualified-type-def type-id='50dd260f' const='yes' id='8c88437f'/>
    <pointer-type-def type-id='8c88437f' size-in-bits='64' id='8f81fecf'/>
    <qualified-type-def type-id='8a0e0c6a' const='yes' id='65db2efa'/>
    <pointer-type-def type-id='65db2efa' size-in-bits='64' id='280ab170'/>
    <qualified-type-def type-id='d169d8cb' const='yes' id='3c772c5b'/>
    <pointer-type-def type-id='3c772c5b' size-in-bits='64' id='a09af5e3'/>
    <qualified-type-def type-id='1487dc24' const='yes' id='0abbd154'/>
    <pointer-type-def type-id='0abbd154' size-in-bits='64' id='63aac95a'/>
    <qualified-type-def type-id='0c7b1706' const='yes' id='3bc32cb6'/>
    <pointer-type-def type-id='3bc32cb6' size-in-bits='64' id='b03f3994'/>
    <qualified-type-def type-id='ee3958fe' const='yes' id='7f1a9f0e'/>
    <pointer-type-def type-id='7f1a9f0e' size-in-bits='64' id='3ae885ac'/>
    <qualified-type-def type-id='fd3ea2dc' const='yes' id='d02ae88c'/>
    <pointer-type-def type-id='d02ae88c' size-in-bits='64' id='598c3d52'/>
    <qualified-type-def type-id='4d515977' const='yes' id='dcab30c7'/>
    <pointer-type-def type-id='dcab30c7' size-in-bits='64' id='4e7e0517'/>
    <qualified-type-def type-id='9c313c2d' const='yes' id='c3b7ba7d'/>
    <pointer-type-def type-id='c3b7ba7d' size-in-bits='64' id='713a56f5'/>
    <pointer-type-def type-id='97c6460d' size-in-bits='64' id='4ff81f99'/>
    <pointer-type-def type-id='0cbe65b3' size-in-bits='64' id='365e9d37'/>
    <pointer-type-def type-id='a0eb0f08' size-in-bits='64' id='7408d286'/>
    <pointer-type-def type-id='26f6f36c' size-in-bits='64' id='5705716e'/>
    <pointer-type-def type-id='5e95728f' size-in-bits='64' id='8818fa7b'/>
    <pointer-type-def type-id='0211c439' size-in-bits='64' id='5283ab6d'/>
    <pointer-type-def type-id='ee0d3fba' size-in-bits='64' id='84572514'/>
    <pointer-type-def type-id='89454f6a' size-in-bits='64' id='1bdd757c'/>
    <pointer-type-def type-id='29aa0d0f' size-in-bits='64' id='bcb6b943'/>
    <pointer-type-def type-id='fd0d9df9' size-in-bits='64' id='e5afc385'/>
    <pointer-type-def type-id='ba8c8ea7' size-in-bits='64' id='ba902063'/>
    <pointer-type-def type-id='f461fbd0' size-in-bits='64' id='60aa9cca'/>
    <pointer-type-def type-id='ccc26a40' size-in-bits='64' id='16b60352'/>
    <pointer-type-def type-id='7286c735' size-in-bits='64' id='54d874e9'/>
    <pointer-type-def type-id='f6f328e8' size-in-bits='64' id='3275a292'/>
    <pointer-type-def type-id='cc710c2d' size-in-bits='64' id='20f2a489'/>
    <pointer-type-def type-id='95e97e5e' size-in-bits='64' id='7292109c'/>
    <pointer-type-def type-id='9da381c4' size-in-bits='64' id='cb785ebf'/>
    <pointer-type-def type-id='b59d7dce' size-in-bits='64' id='78c01427'/>
    <pointer-type-def type-id='f31ae56c' size-in-bits='64' id='dcbcb177'/>
    <pointer-type-def type-id='88e85c26' size-in-bits='64' id='34f9d3e7'/>
    <pointer-type-def type-id='34f9d3e7' size-in-bits='64' id='32486bb7'/>
    <pointer-type-def type-id='9837591a' size-in-bits='64' id='0c0b9fd1'/>
    <pointer-type-def type-id='a08da38d' size-in-bits='64' id='9a3d7609'/>
    <pointer-type-def type-id='91fd7876' size-in-bits='64' id='2666f8fd'/>
    <pointer-type-def type-id='677ee63f' size-in-bits='64' id='aa278cb3'/>
    <pointer-type-def type-id='72a05b58' size-in-bits='64' id='2cf76c11'/>
    <pointer-type-def type-id='2cf76c11' size-in-bits='64' id='047f60e1'/>
    <pointer-type-def type-id='bf6ae3ea' size-in-bits='64' id='a0a9ba01'/>
    <pointer-type-def type-id='e61440fb' size-in-bits='64' id='a6064990'/>
    <pointer-type-def type-id='a6064990' size-in-bits='64' id='15e60fce'/>
    <pointer-type-def type-id='592d1d7f' size-in-bits='64' id='9d6131f2'/>
    <pointer-type-def type-id='45740240' size-in-bits='64' id='fb22fe1a'/>
    <pointer-type-def type-id='a8f6e12b' size-in-bits='64' id='c626474f'/>
    <pointer-type-def type-id='fdca106a' size-in-bits='64' id='9755901c'/>
    <pointer-type-def type-id='7695398e' size-in-bits='64' id='5127aba0'/>
    <pointer-type-def type-id='934cbb0d' size-in-bits='64' id='a94d7039'/>
    <pointer-type-def type-id='0efca658' size-in-bits='64' id='f235d17a'/>
    <pointer-type-def type-id='400cb119' size-in-bits='64' id='4432a115'/>
    <pointer-type-def type-id='373cce2f' size-in-bits='64' id='d4021ae3'/>
    <pointer-type-def type-id='113d4e0d' size-in-bits='64' id='aa4268f9'/>
    <pointer-type-def type-id='5ea9aa11' size-in-bits='64' id='394657fd'/>
    <pointer-type-def type-id='dfa459bb' size-in-bits='64' id='f80dfb67'/>
    <pointer-type-def type-id='2fa2de2d' size-in-bits='64' id='ff85e8d1'/>
    <pointer-type-def type-id='81ea0692' size-in-bits='64' id='db10393c'/>
    <pointer-type-def type-id='03b16e42' size-in-bits='64' id='79c6b2e4'/>
    <pointer-type-def type-id='491d8f8e' size-in-bits='64' id='6f547120'/>
    <pointer-type-def type-id='376968f3' size-in-bits='64' id='0c85b46f'/>
    <pointer-type-def type-id='0d18fc96' size-in-bits='64' id='60a42280'/>
    <pointer-type-def type-id='59bd7950' size-in-bits='64' id='23fbb1a2'/>
    <pointer-type-def type-id='c405c4a5' size-in-bits='64' id='87ded791'/>
    <pointer-type-def type-id='776040de' size-in-bits='64' id='f6696c50'/>
    <pointer-type-def type-id='ac41705f' size-in-bits='64' id='57004683'/>
    <pointer-type-def type-id='b451465c' size-in-bits='64' id='d5f5ee86'/>
    <pointer-type-def type-id='4883ab9d' size-in-bits='64' id='5d54ea61'/>
    <pointer-type-def type-id='4cafe813' size-in-bits='64' id='d70610ef'/>
    <pointer-type-def type-id='c0478f6b' size-in-bits='64' id='d43fd617'/>
    <pointer-type-def type-id='08374138' size-in-bits='64' id='63329842'/>
    <pointer-type-def type-id='ed41a846' size-in-bits='64' id='0b7b8658'/>
    <pointer-type-def type-id='c6bd0012' size-in-bits='64' id='6bb3e52c'/>
    <pointer-type-def type-id='f9eb33ec' size-in-bits='64' id='57d79c46'/>
    <pointer-type-def type-id='6591873d' size-in-bits='64' id='38b84d89'/>
    <pointer-type-def type-id='e30cea4a' size-in-bits='64' id='fb272254'/>
    <pointer-type-def type-id='0575dcf5' size-in-bits='64' id='ccc84041'/>
    <pointer-type-def type-id='39547c70' size-in-bits='64' id='82819e5a'/>
    <pointer-type-def type-id='c3c55851' size-in-bits='64' id='d82a338d'/>
    <pointer-type-def type-id='688b6213' size-in-bits='64' id='837f80bf'/>
    <pointer-type-def type-id='1e0e17fe' size-in-bits='64' id='cb2bb618'/>
    <pointer-type-def type-id='e5c8f60d' size-in-bits='64' id='416d0d19'/>
    <pointer-type-def type-id='48ffa8f8' size-in-bits='64' id='f3a3bdb2'/>
    <pointer-type-def type-id='a08268d9' size-in-bits='64' id='3cd0f065'/>
    <pointer-type-def type-id='fcf8b2e8' size-in-bits='64' id='d19b2992'/>
    <pointer-type-def type-id='50c62c18' size-in-bits='64' id='6ebe59ba'/>
    <pointer-type-def type-id='c3d811d3' size-in-bits='64' id='1b4bb807'/>
    <pointer-type-def type-id='61259f47' size-in-bits='64' id='21eb640b'/>
    <pointer-type-def type-id='98a055b0' size-in-bits='64' id='89b6e1fa'/>
    <pointer-type-def type-id='77bda3fe' size-in-bits='64' id='a553cfa0'/>
    <pointer-type-def type-id='a9143984' size-in-bits='64' id='80252306'/>
    <pointer-type-def type-id='99b45c76' size-in-bits='64' id='75e3dda8'/>
    <pointer-type-def type-id='b61cf8f6' size-in-bits='64' id='b8d89880'/>
    <pointer-type-def type-id='76c64769' size-in-bits='64' id='d7bac6f5'/>
    <pointer-type-def type-id='9faa316e' size-in-bits='64' id='8c3c2c10'/>
    <pointer-type-def type-id='acab90e2' size-in-bits='64' id='9176b02c'/>
    <pointer-type-def type-id='d804d405' size-in-bits='64' id='f7148df1'/>
    <pointer-type-def type-id='fb422ba1' size-in-bits='64' id='a2ac66f5'/>
    <pointer-type-def type-id='347b597b' size-in-bits='64' id='1d40e9d7'/>
    <pointer-type-def type-id='797cc5d4' size-in-bits='64' id='4ee0fe06'/>
    <pointer-type-def type-id='a28ef630' size-in-bits='64' id='3c1b08ea'/>
    <pointer-type-def type-id='b4b37821' size-in-bits='64' id='ef456d2d'/>
    <pointer-type-def type-id='1232976e' size-in-bits='64' id='7d41fd90'/>
    <pointer-type-def type-id='fce6550d' size-in-bits='64' id='2782de81'/>
    <pointer-type-def type-id='b7149d8e' size-in-bits='64' id='e7074e48'/>
    <pointer-type-def type-id='8ac0fccb' size-in-bits='64' id='31d0c61f'/>
    <pointer-type-def type-id='862ab3c9' size-in-bits='64' id='0f5d181d'/>
    <pointer-type-def type-id='47e8cd64' size-in-bits='64' id='0be1302e'/>
    <pointer-type-def type-id='78f76a7f' size-in-bits='64' id='31bb1e93'/>
    <pointer-type-def type-id='e4d4b6d0' size-in-bits='64' id='f5fc851a'/>
    <pointer-type-def type-id='5a5e9f95' size-in-bits='64' id='42928661'/>
    <pointer-type-def type-id='8dbee45a' size-in-bits='64' id='34c087f4'/>
    <pointer-type-def type-id='c0cd2a07' size-in-bits='64' id='26bdfea3'/>
    <pointer-type-def type-id='b8ed8d04' size-in-bits='64' id='166d485e'/>
    <pointer-type-def type-id='5d03dc1f' size-in-bits='64' id='ed301103'/>
    <pointer-type-def type-id='c207ec1f' size-in-bits='64' id='4c66fd63'/>
    <pointer-type-def type-id='038874eb' size-in-bits='64' id='041d1577'/>
    <pointer-type-def type-id='9ff67a0a' size-in-bits='64' id='0cd880f4'/>
    <pointer-type-def type-id='ae38fa54' size-in-bits='64' id='750dd866'/>
    <pointer-type-def type-id='fd1bd0d5' size-in-bits='64' id='40aee8da'/>
    <pointer-type-def type-id='4310456f' size-in-bits='64' id='38a9a7d0'/>
    <pointer-type-def type-id='38a9a7d0' size-in-bits='64' id='2d136e8e'/>
    <pointer-type-def type-id='0056c695' size-in-bits='64' id='ec16fe3e'/>
    <pointer-type-def type-id='c8a0ec52' size-in-bits='64' id='ce735584'/>
    <pointer-type-def type-id='ec16fe3e' size-in-bits='64' id='bc31f97c'/>
    <pointer-type-def type-id='0b8cac5f' size-in-bits='64' id='c4d2cfa0'/>
    <pointer-type-def type-id='c4d2cfa0' size-in-bits='64' id='61dcb63e'/>
    <pointer-type-def type-id='1addfce9' size-in-bits='64' id='f26fc968'/>
    <pointer-type-def type-id='1e848b32' size-in-bits='64' id='550f5e85'/>
    <pointer-type-def type-id='ef63d7e5' size-in-bits='64' id='dbde4b64'/>
    <pointer-type-def type-id='dbde4b64' size-in-bits='64' id='6cf08bca'/>
    <pointer-type-def type-id='5022ac16' size-in-bits='64' id='d60f2dcb'/>
    <pointer-type-def type-id='d60f2dcb' size-in-bits='64' id='dae53933'/>
    <pointer-type-def type-id='d724b1bb' size-in-bits='64' id='46371454'/>
    <pointer-type-def type-id='46371454' size-in-bits='64' id='06b5425a'/>
    <pointer-type-def type-id='aae56770' size-in-bits='64' id='58399895'/>
    <pointer-type-def type-id='17ee3a97' size-in-bits='64' id='bfef8712'/>
    <pointer-type-def type-id='f7f40748' size-in-bits='64' id='eadd10a1'/>
    <pointer-type-def type-id='eadd10a1' size-in-bits='64' id='45010ad1'/>
    <pointer-type-def type-id='2640f329' size-in-bits='64' id='7402bf62'/>
    <pointer-type-def type-id='f0f4a3a0' size-in-bits='64' id='cd777517'/>
    <pointer-type-def type-id='cd777517' size-in-bits='64' id='b00d8f07'/>
    <pointer-type-def type-id='e5b6470b' size-in-bits='64' id='e581bc80'/>
    <pointer-type-def type-id='86316087' size-in-bits='64' id='2d3346d4'/>
    <pointer-type-def type-id='2d3346d4' size-in-bits='64' id='25b8c1da'/>
    <pointer-type-def type-id='9fcb6d90' size-in-bits='64' id='c9367137'/>
    <pointer-type-def type-id='c9367137' size-in-bits='64' id='ddb410a7'/>
    <pointer-type-def type-id='e84e14c1' size-in-bits='64' id='05897778'/>
    <pointer-type-def type-id='05897778' size-in-bits='64' id='0966d616'/>
    <pointer-type-def type-id='3135497b' size-in-bits='64' id='95fe87f2'/>
    <pointer-type-def type-id='95fe87f2' size-in-bits='64' id='f7afd908'/>
    <pointer-type-def type-id='0ff8e45b' size-in-bits='64' id='c2b064ae'/>
    <pointer-type-def type-id='c2b064ae' size-in-bits='64' id='ffae3bcc'/>
    <pointer-type-def type-id='b62b1299' size-in-bits='64' id='ca711a9a'/>
    <pointer-type-def type-id='8a0e0c6a' size-in-bits='64' id='cac60311'/>
    <pointer-type-def type-id='cac60311' size-in-bits='64' id='70b715e1'/>
    <pointer-type-def type-id='ee3958fe' size-in-bits='64' id='4fe0bd5f'/>
    <pointer-type-def type-id='4fe0bd5f' size-in-bits='64' id='33ca3f2f'/>
    <pointer-type-def type-id='4d515977' size-in-bits='64' id='7e1255c0'/>
    <pointer-type-def type-id='66e66481' size-in-bits='64' id='371f7bb6'/>
    <pointer-type-def type-id='ba8c8ea8' size-in-bits='64' id='ba902064'/>
    <pointer-type-def type-id='18026b45' size-in-bits='64' id='cd1614e1'/>
    <pointer-type-def type-id='0105c2a6' size-in-bits='64' id='963f04f0'/>
    <pointer-type-def type-id='de7b2d8d' size-in-bits='64' id='edbfe949'/>
    <pointer-type-def type-id='12c28f03' size-in-bits='64' id='41df099f'/>
    <pointer-type-def type-id='5950eb37' size-in-bits='64' id='0c77652b'/>
    <pointer-type-def type-id='528f1e84' size-in-bits='64' id='d4d8fa7e'/>
    <pointer-type-def type-id='11a5ac07' size-in-bits='64' id='234ea123'/>
    <pointer-type-def type-id='3ccf0956' size-in-bits='64' id='20878cb8'/>
    <pointer-type-def type-id='d1d93480' size-in-bits='64' id='72a643e2'/>
    <pointer-type-def type-id='ccf5ce0c' size-in-bits='64' id='8e6f5e36'/>
    <pointer-type-def type-id='91e08554' size-in-bits='64' id='41b024a6'/>
    <pointer-type-def type-id='df2bc3e2' size-in-bits='64' id='91c754f4'/>
    <pointer-type-def type-id='cf72801b' size-in-bits='64' id='8d117367'/>
    <pointer-type-def type-id='d8ac0e5e' size-in-bits='64' id='36d8f0f8'/>
    <pointer-type-def type-id='f6cb834e' size-in-bits='64' id='08942418'/>
    <pointer-type-def type-id='86e116cf' size-in-bits='64' id='e26de1cb'/>
    <pointer-type-def type-id='ebed7662' size-in-bits='64' id='44852874'/>
    <pointer-type-def type-id='d32509a0' size-in-bits='64' id='047b44ea'/>
    <pointer-type-def type-id='8176fa36' size-in-bits='64' id='a28337f0'/>
    <pointer-type-def type-id='c452eb7e' size-in-bits='64' id='3a49f508'/>
    <pointer-type-def type-id='cc5a6af3' size-in-bits='64' id='1443d90f'/>
    <pointer-type-def type-id='d5742a24' size-in-bits='64' id='bfe5db56'/>
    <pointer-type-def type-id='1860c26d' size-in-bits='64' id='975040d1'/>
    <pointer-type-def type-id='74cdd2dc' size-in-bits='64' id='052c21a6'/>
    <pointer-type-def type-id='f7ae8cfd' size-in-bits='64' id='50e3efa9'/>
    <pointer-type-def type-id='6f649fb4' size-in-bits='64' id='0f1c99b6'/>
    <pointer-type-def type-id='8f1c7896' size-in-bits='64' id='edc8cc30'/>
    <pointer-type-def type-id='6b7e88f0' size-in-bits='64' id='20765c6a'/>
    <pointer-type-def type-id='96a7fdec' size-in-bits='64' id='fa4e894e'/>
    <pointer-type-def type-id='48d24bf0' size-in-bits='64' id='f1988fb2'/>
    <pointer-type-def type-id='27170d63' size-in-bits='64' id='c569e907'/>
    <pointer-type-def type-id='fa2bc309' size-in-bits='64' id='df17bcdd'/>
    <pointer-type-def type-id='85cb0f83' size-in-bits='64' id='773a2e07'/>
    <pointer-type-def type-id='5f052b26' size-in-bits='64' id='05f34770'/>
    <pointer-type-def type-id='5ef41a5c' size-in-bits='64' id='60e29f66'/>
    <pointer-type-def type-id='f026ba4a' size-in-bits='64' id='115484f4'/>
    <pointer-type-def type-id='a01955ce' size-in-bits='64' id='1c0feaf8'/>
    <pointer-type-def type-id='82f6a32b' size-in-bits='64' id='b6f65d67'/>
    <pointer-type-def type-id='aa6a0341' size-in-bits='64' id='bb50fa0d'/>
    <pointer-type-def type-id='b71d2526' size-in-bits='64' id='cd47e6b8'/>
    <pointer-type-def type-id='fc5c0d2f' size-in-bits='64' id='59293ad3'/>
    <pointer-type-def type-id='9f456d3a' size-in-bits='64' id='a5fe9cdc'/>
    <pointer-type-def type-id='59cec549' size-in-bits='64' id='394e31b5'/>
    <pointer-type-def type-id='7fe9aaeb' size-in-bits='64' id='cc2ae36f'/>
    <pointer-type-def type-id='fb7ad919' size-in-bits='64' id='2a67268d'/>
    <pointer-type-def type-id='eef0bc1a' size-in-bits='64' id='42bad0b4'/>
    <pointer-type-def type-id='4b52457f' size-in-bits='64' id='b52523fb'/>
    <pointer-type-def type-id='11cc0d29' size-in-bits='64' id='fae73675'/>
    <pointer-type-def type-id='e36d78fd' size-in-bits='64' id='b54cda51'/>
    <pointer-type-def type-id='e988cdc4' size-in-bits='64' id='09e7b696'/>
    <pointer-type-def type-id='eba6a2a9' size-in-bits='64' id='e2195b4d'/>
    <pointer-type-def type-id='7133c522' size-in-bits='64' id='8650f01c'/>
    <pointer-type-def type-id='af07f530' size-in-bits='64' id='acc6a7ca'/>
    <pointer-type-def type-id='1b7ef165' size-in-bits='64' id='9e04a9c1'/>
    <pointer-type-def type-id='b418c505' size-in-bits='64' id='5323dca1'/>
    <pointer-type-def type-id='5598b86d' size-in-bits='64' id='9d391d19'/>
    <pointer-type-def type-id='2ca04d93' size-in-bits='64' id='7de6bf27'/>
    <pointer-type-def type-id='ccbb768f' size-in-bits='64' id='a599b42b'/>
    <pointer-type-def type-id='edd09072' size-in-bits='64' id='8a3fb51c'/>
    <pointer-type-def type-id='7bb521fa' size-in-bits='64' id='b7b59dfc'/>
    <pointer-type-def type-id='422d01d8' size-in-bits='64' id='c93e97fa'/>
    <pointer-type-def type-id='a9dc4e6b' size-in-bits='64' id='64aba4bf'/>
    <pointer-type-def type-id='c5c76c9c' size-in-bits='64' id='b7f9d8e6'/>
    <pointer-type-def type-id='074383ce' size-in-bits='64' id='3dfd4950'/>
    <pointer-type-def type-id='48b5725f' size-in-bits='64' id='eaa32e2f'/>
    <pointer-type-def type-id='34418658' size-in-bits='64' id='9b25d4ca'/>
    <qualified-type-def type-id='eaa32e2f' const='yes' id='83be723c'/>
    <pointer-type-def type-id='83be723c' size-in-bits='64' id='7acd98a2'/>
    <class-decl name='tutti_assignment' is-struct='yes' is-non-reachable='yes' visibility='default' is-declaration-only='yes' id='bcac6d7f'/>
    <class-decl name='tutti_breakdown' is-struct='yes' is-non-reachable='yes' visibility='default' is-declaration-only='yes' id='6651c4e9'/>
    <class-decl name='tutti_builder' is-struct='yes' is-non-reachable='yes' visibility='default' is-declaration-only='yes' id='411319fd'/>
    <class-decl name='tutti_comm' is-struct='yes' is-non-reachable='yes' visibility='default' is-declaration-only='yes' id='aaa02f32'/>
    <class-decl name='tutti_error' is-struct='yes' is-non-reachable='yes' visibility='default' is-declaration-only='yes' id='26fc3f54'/>
    <class-decl name='tutti_executable' is-struct='yes' is-non-reachable='yes' visibility='default' is-declaration-only='yes' id='2ebc86a2'/>
    <class-decl name='tutti_findings' is-struct='yes' is-non-reachable='yes' visibility='default' is-declaration-only='yes' id='19a507c8'/>
    <class-decl name='tutti_mesh_placement' is-struct='yes' is-non-reachable='yes' visibility='default' is-declaration-only='yes' id='f28ce3ab'/>
    <class-decl name='tutti_module' is-struct='yes' is-non-reachable='yes' visibility='default' is-declaration-only='yes' id='a3af5f4e'/>
    <class-decl name='tutti_plan' is-struct='yes' is-non-reachable='yes' visibility='default' is-declaration-only='yes' id='dc04e339'/>
    <class-decl name='tutti_profile' is-struct='yes' is-non-reachable='yes' visibility='default' is-declaration-only='yes' id='f5dd2ecf'/>
    <class-decl name='tutti_region' is-struct='yes' is-non-reachable='yes' visibility='default' is-declaration-only='yes' id='bee0372e'/>
    <class-decl name='tutti_request' is-struct='yes' is-non-reachable='yes' visibility='default' is-declaration-only='yes' id='d2981e7f'/>
    <class-decl name='tutti_runtime' is-struct='yes' is-non-reachable='yes' visibility='default' is-declaration-only='yes' id='5b10d56a'/>
    <class-decl name='tutti_simt_stream' is-struct='yes' is-non-reachable='yes' visibility='default' is-declaration-only='yes' id='bbd81ea8'/>
    <class-decl name='tutti_steps' is-struct='yes' is-non-reachable='yes' visibility='default' is-declaration-only='yes' id='58d4f179'/>
    <class-decl name='tutti_topology' is-struct='yes' is-non-reachable='yes' visibility='default' is-declaration-only='yes' id='8a37b6c7'/>
    <type-decl name='void' id='48b5725f'/>
    <var-decl name='tutti_algorithm_is_executable_type' type-id='1707f623' mangled-name='tutti_algorithm_is_executable_type' visibility='default' elf-symbol-id='tutti_algorithm_is_executable_type'/>
    <var-decl name='tutti_algorithm_name_type' type-id='3e4245b8' mangled-name='tutti_algorithm_name_type' visibility='default' elf-symbol-id='tutti_algorithm_name_type'/>
    <var-decl name='tutti_algorithm_parse_type' type-id='fb22fe1a' mangled-name='tutti_algorithm_parse_type' visibility='default' elf-symbol-id='tutti_algorithm_parse_type'/>
    <var-decl name='tutti_assignment_create_type' type-id='3cd0f065' mangled-name='tutti_assignment_create_type' visibility='default' elf-symbol-id='tutti_assignment_create_type'/>
    <var-decl name='tutti_assignment_free_type' type-id='60e29f66' mangled-name='tutti_assignment_free_type' visibility='default' elf-symbol-id='tutti_assignment_free_type'/>
    <var-decl name='tutti_assignment_parse_type' type-id='d4021ae3' mangled-name='tutti_assignment_parse_type' visibility='default' elf-symbol-id='tutti_assignment_parse_type'/>
    <var-decl name='tutti_assignment_partitions_type' type-id='5705716e' mangled-name='tutti_assignment_partitions_type' visibility='default' elf-symbol-id='tutti_assignment_partitions_type'/>
    <var-decl name='tutti_assignment_replicas_type' type-id='5705716e' mangled-name='tutti_assignment_replicas_type' visibility='default' elf-symbol-id='tutti_assignment_replicas_type'/>
    <var-decl name='tutti_backend_names_type' type-id='913f279e' mangled-name='tutti_backend_names_type' visibility='default' elf-symbol-id='tutti_backend_names_type'/>
    <var-decl name='tutti_breakdown_buffer_type' type-id='91c754f4' mangled-name='tutti_breakdown_buffer_type' visibility='default' elf-symbol-id='tutti_breakdown_buffer_type'/>
    <var-decl name='tutti_breakdown_describe_type' type-id='963f04f0' mangled-name='tutti_breakdown_describe_type' visibility='default' elf-symbol-id='tutti_breakdown_describe_type'/>
    <var-decl name='tutti_breakdown_free_type' type-id='115484f4' mangled-name='tutti_breakdown_free_type' visibility='default' elf-symbol-id='tutti_breakdown_free_type'/>
    <var-decl name='tutti_breakdown_source_type' type-id='052c21a6' mangled-name='tutti_breakdown_source_type' visibility='default' elf-symbol-id='tutti_breakdown_source_type'/>
    <var-decl name='tutti_buffer_kind_name_type' type-id='78e4d870' mangled-name='tutti_buffer_kind_name_type' visibility='default' elf-symbol-id='tutti_buffer_kind_name_type'/>
    <var-decl name='tutti_build_type' type-id='3a49f508' mangled-name='tutti_build_type' visibility='default' elf-symbol-id='tutti_build_type'/>
    <var-decl name='tutti_build_collective_type' type-id='bfe5db56' mangled-name='tutti_build_collective_type' visibility='default' elf-symbol-id='tutti_build_collective_type'/>
    <var-decl name='tutti_build_constant_type' type-id='1443d90f' mangled-name='tutti_build_constant_type' visibility='default' elf-symbol-id='tutti_build_constant_type'/>
    <var-decl name='tutti_builder_begin_type' type-id='b6f65d67' mangled-name='tutti_builder_begin_type' visibility='default' elf-symbol-id='tutti_builder_begin_type'/>
    <var-decl name='tutti_builder_create_type' type-id='aa278cb3' mangled-name='tutti_builder_create_type' visibility='default' elf-symbol-id='tutti_builder_create_type'/>
    <var-decl name='tutti_builder_end_type' type-id='1c0feaf8' mangled-name='tutti_builder_end_type' visibility='default' elf-symbol-id='tutti_builder_end_type'/>
    <var-decl name='tutti_builder_finish_type' type-id='0c85b46f' mangled-name='tutti_builder_finish_type' visibility='default' elf-symbol-id='tutti_builder_finish_type'/>
    <var-decl name='tutti_builder_free_type' type-id='1c0feaf8' mangled-name='tutti_builder_free_type' visibility='default' elf-symbol-id='tutti_builder_free_type'/>
    <var-decl name='tutti_builder_set_integers_type' type-id='cd47e6b8' mangled-name='tutti_builder_set_integers_type' visibility='default' elf-symbol-id='tutti_builder_set_integers_type'/>
    <var-decl name='tutti_builder_set_json_type' type-id='bb50fa0d' mangled-name='tutti_builder_set_json_type' visibility='default' elf-symbol-id='tutti_builder_set_json_type'/>
    <var-decl name='tutti_builder_set_number_type' type-id='59293ad3' mangled-name='tutti_builder_set_number_type' visibility='default' elf-symbol-id='tutti_builder_set_number_type'/>
    <var-decl name='tutti_builder_set_text_type' type-id='bb50fa0d' mangled-name='tutti_builder_set_text_type' visibility='default' elf-symbol-id='tutti_builder_set_text_type'/>
    <var-decl name='tutti_builder_to_json_type' type-id='0f14c9c7' mangled-name='tutti_builder_to_json_type' visibility='default' elf-symbol-id='tutti_builder_to_json_type'/>
    <var-decl name='tutti_bytes_label_type' type-id='8e6f5e36' mangled-name='tutti_bytes_label_type' visibility='default' elf-symbol-id='tutti_bytes_label_type'/>
    <var-decl name='tutti_calibrate_type' type-id='82819e5a' mangled-name='tutti_calibrate_type' visibility='default' elf-symbol-id='tutti_calibrate_type'/>
    <var-decl name='tutti_calibrate_with_profiles_type' type-id='d82a338d' mangled-name='tutti_calibrate_with_profiles_type' visibility='default' elf-symbol-id='tutti_calibrate_with_profiles_type'/>
    <var-decl name='tutti_clique_key_compare_type' type-id='8818fa7b' mangled-name='tutti_clique_key_compare_type' visibility='default' elf-symbol-id='tutti_clique_key_compare_type'/>
    <var-decl name='tutti_clique_key_create_type' type-id='60a42280' mangled-name='tutti_clique_key_create_type' visibility='default' elf-symbol-id='tutti_clique_key_create_type'/>
    <var-decl name='tutti_clique_key_equal_type' type-id='3ccaf660' mangled-name='tutti_clique_key_equal_type' visibility='default' elf-symbol-id='tutti_clique_key_equal_type'/>
    <var-decl name='tutti_clique_key_free_type' type-id='a5fe9cdc' mangled-name='tutti_clique_key_free_type' visibility='default' elf-symbol-id='tutti_clique_key_free_type'/>
    <var-decl name='tutti_clique_key_hash_type' type-id='773a2e07' mangled-name='tutti_clique_key_hash_type' visibility='default' elf-symbol-id='tutti_clique_key_hash_type'/>
    <var-decl name='tutti_clique_key_is_subset_type' type-id='3ccaf660' mangled-name='tutti_clique_key_is_subset_type' visibility='default' elf-symbol-id='tutti_clique_key_is_subset_type'/>
    <var-decl name='tutti_clique_key_sub_key_type' type-id='41df099f' mangled-name='tutti_clique_key_sub_key_type' visibility='default' elf-symbol-id='tutti_clique_key_sub_key_type'/>
    <var-decl name='tutti_clique_key_to_text_type' type-id='7c3be335' mangled-name='tutti_clique_key_to_text_type' visibility='default' elf-symbol-id='tutti_clique_key_to_text_type'/>
    <var-decl name='tutti_comm_abort_type' type-id='394e31b5' mangled-name='tutti_comm_abort_type' visibility='default' elf-symbol-id='tutti_comm_abort_type'/>
    <var-decl name='tutti_comm_all_gather_type' type-id='a2ac66f5' mangled-name='tutti_comm_all_gather_type' visibility='default' elf-symbol-id='tutti_comm_all_gather_type'/>
    <var-decl name='tutti_comm_all_reduce_type' type-id='f7148df1' mangled-name='tutti_comm_all_reduce_type' visibility='default' elf-symbol-id='tutti_comm_all_reduce_type'/>
    <var-decl name='tutti_comm_all_to_all_type' type-id='a2ac66f5' mangled-name='tutti_comm_all_to_all_type' visibility='default' elf-symbol-id='tutti_comm_all_to_all_type'/>
    <var-decl name='tutti_comm_all_to_all_v_type' type-id='a553cfa0' mangled-name='tutti_comm_all_to_all_v_type' visibility='default' elf-symbol-id='tutti_comm_all_to_all_v_type'/>
    <var-decl name='tutti_comm_allocate_type' type-id='89b6e1fa' mangled-name='tutti_comm_allocate_type' visibility='default' elf-symbol-id='tutti_comm_allocate_type'/>
    <var-decl name='tutti_comm_barrier_type' type-id='80252306' mangled-name='tutti_comm_barrier_type' visibility='default' elf-symbol-id='tutti_comm_barrier_type'/>
    <var-decl name='tutti_comm_broadcast_type' type-id='8c3c2c10' mangled-name='tutti_comm_broadcast_type' visibility='default' elf-symbol-id='tutti_comm_broadcast_type'/>
    <var-decl name='tutti_comm_check_type' type-id='d19b2992' mangled-name='tutti_comm_check_type' visibility='default' elf-symbol-id='tutti_comm_check_type'/>
    <var-decl name='tutti_comm_create_type' type-id='f5fc851a' mangled-name='tutti_comm_create_type' visibility='default' elf-symbol-id='tutti_comm_create_type'/>
    <var-decl name='tutti_comm_create_local_type' type-id='26bdfea3' mangled-name='tutti_comm_create_local_type' visibility='default' elf-symbol-id='tutti_comm_create_local_type'/>
    <var-decl name='tutti_comm_free_type' type-id='394e31b5' mangled-name='tutti_comm_free_type' visibility='default' elf-symbol-id='tutti_comm_free_type'/>
    <var-decl name='tutti_comm_gather_type' type-id='8c3c2c10' mangled-name='tutti_comm_gather_type' visibility='default' elf-symbol-id='tutti_comm_gather_type'/>
    <var-decl name='tutti_comm_group_end_type' type-id='80252306' mangled-name='tutti_comm_group_end_type' visibility='default' elf-symbol-id='tutti_comm_group_end_type'/>
    <var-decl name='tutti_comm_group_start_type' type-id='394e31b5' mangled-name='tutti_comm_group_start_type' visibility='default' elf-symbol-id='tutti_comm_group_start_type'/>
    <var-decl name='tutti_comm_parent_rank_type' type-id='84572514' mangled-name='tutti_comm_parent_rank_type' visibility='default' elf-symbol-id='tutti_comm_parent_rank_type'/>
    <var-decl name='tutti_comm_process_of_type' type-id='84572514' mangled-name='tutti_comm_process_of_type' visibility='default' elf-symbol-id='tutti_comm_process_of_type'/>
    <var-decl name='tutti_comm_rank_type' type-id='5283ab6d' mangled-name='tutti_comm_rank_type' visibility='default' elf-symbol-id='tutti_comm_rank_type'/>
    <var-decl name='tutti_comm_recv_type' type-id='b8d89880' mangled-name='tutti_comm_recv_type' visibility='default' elf-symbol-id='tutti_comm_recv_type'/>
    <var-decl name='tutti_comm_reduce_type' type-id='9176b02c' mangled-name='tutti_comm_reduce_type' visibility='default' elf-symbol-id='tutti_comm_reduce_type'/>
    <var-decl name='tutti_comm_reduce_scatter_type' type-id='f7148df1' mangled-name='tutti_comm_reduce_scatter_type' visibility='default' elf-symbol-id='tutti_comm_reduce_scatter_type'/>
    <var-decl name='tutti_comm_register_type' type-id='75e3dda8' mangled-name='tutti_comm_register_type' visibility='default' elf-symbol-id='tutti_comm_register_type'/>
    <var-decl name='tutti_comm_scatter_type' type-id='8c3c2c10' mangled-name='tutti_comm_scatter_type' visibility='default' elf-symbol-id='tutti_comm_scatter_type'/>
    <var-decl name='tutti_comm_selection_type' type-id='23fbb1a2' mangled-name='tutti_comm_selection_type' visibility='default' elf-symbol-id='tutti_comm_selection_type'/>
    <var-decl name='tutti_comm_send_type' type-id='d7bac6f5' mangled-name='tutti_comm_send_type' visibility='default' elf-symbol-id='tutti_comm_send_type'/>
    <var-decl name='tutti_comm_set_timeout_type' type-id='1b4bb807' mangled-name='tutti_comm_set_timeout_type' visibility='default' elf-symbol-id='tutti_comm_set_timeout_type'/>
    <var-decl name='tutti_comm_shrink_type' type-id='6ebe59ba' mangled-name='tutti_comm_shrink_type' visibility='default' elf-symbol-id='tutti_comm_shrink_type'/>
    <var-decl name='tutti_comm_size_type' type-id='5283ab6d' mangled-name='tutti_comm_size_type' visibility='default' elf-symbol-id='tutti_comm_size_type'/>
    <var-decl name='tutti_comm_split_type' type-id='21eb640b' mangled-name='tutti_comm_split_type' visibility='default' elf-symbol-id='tutti_comm_split_type'/>
    <var-decl name='tutti_comm_synchronize_type' type-id='d19b2992' mangled-name='tutti_comm_synchronize_type' visibility='default' elf-symbol-id='tutti_comm_synchronize_type'/>
    <var-decl name='tutti_comm_transport_type' type-id='39f79d6c' mangled-name='tutti_comm_transport_type' visibility='default' elf-symbol-id='tutti_comm_transport_type'/>
    <var-decl name='tutti_comparison_to_json_type' type-id='57004683' mangled-name='tutti_comparison_to_json_type' visibility='default' elf-symbol-id='tutti_comparison_to_json_type'/>
    <var-decl name='tutti_comparison_to_table_type' type-id='57004683' mangled-name='tutti_comparison_to_table_type' visibility='default' elf-symbol-id='tutti_comparison_to_table_type'/>
    <var-decl name='tutti_cost_estimate_type' type-id='416d0d19' mangled-name='tutti_cost_estimate_type' visibility='default' elf-symbol-id='tutti_cost_estimate_type'/>
    <var-decl name='tutti_cost_next_flip_type' type-id='cb2bb618' mangled-name='tutti_cost_next_flip_type' visibility='default' elf-symbol-id='tutti_cost_next_flip_type'/>
    <var-decl name='tutti_cost_selections_type' type-id='f3a3bdb2' mangled-name='tutti_cost_selections_type' visibility='default' elf-symbol-id='tutti_cost_selections_type'/>
    <var-decl name='tutti_cost_xla_type' type-id='837f80bf' mangled-name='tutti_cost_xla_type' visibility='default' elf-symbol-id='tutti_cost_xla_type'/>
    <var-decl name='tutti_error_code_type' type-id='0c77652b' mangled-name='tutti_error_code_type' visibility='default' elf-symbol-id='tutti_error_code_type'/>
    <var-decl name='tutti_error_create_type' type-id='4c66fd63' mangled-name='tutti_error_create_type' visibility='default' elf-symbol-id='tutti_error_create_type'/>
    <var-decl name='tutti_error_free_type' type-id='cc2ae36f' mangled-name='tutti_error_free_type' visibility='default' elf-symbol-id='tutti_error_free_type'/>
    <var-decl name='tutti_error_message_type' type-id='89c6b5ff' mangled-name='tutti_error_message_type' visibility='default' elf-symbol-id='tutti_error_message_type'/>
    <var-decl name='tutti_executable_abort_type' type-id='2a67268d' mangled-name='tutti_executable_abort_type' visibility='default' elf-symbol-id='tutti_executable_abort_type'/>
    <var-decl name='tutti_executable_bind_input_type' type-id='3c1b08ea' mangled-name='tutti_executable_bind_input_type' visibility='default' elf-symbol-id='tutti_executable_bind_input_type'/>
    <var-decl name='tutti_executable_bind_output_type' type-id='3c1b08ea' mangled-name='tutti_executable_bind_output_type' visibility='default' elf-symbol-id='tutti_executable_bind_output_type'/>
    <var-decl name='tutti_executable_collect_type' type-id='ef456d2d' mangled-name='tutti_executable_collect_type' visibility='default' elf-symbol-id='tutti_executable_collect_type'/>
    <var-decl name='tutti_executable_collect_pieces_type' type-id='7d41fd90' mangled-name='tutti_executable_collect_pieces_type' visibility='default' elf-symbol-id='tutti_executable_collect_pieces_type'/>
    <var-decl name='tutti_executable_fill_type' type-id='1d40e9d7' mangled-name='tutti_executable_fill_type' visibility='default' elf-symbol-id='tutti_executable_fill_type'/>
    <var-decl name='tutti_executable_free_type' type-id='2a67268d' mangled-name='tutti_executable_free_type' visibility='default' elf-symbol-id='tutti_executable_free_type'/>
    <var-decl name='tutti_executable_load_type' type-id='34c087f4' mangled-name='tutti_executable_load_type' visibility='default' elf-symbol-id='tutti_executable_load_type'/>
    <var-decl name='tutti_executable_load_on_type' type-id='42928661' mangled-name='tutti_executable_load_on_type' visibility='default' elf-symbol-id='tutti_executable_load_on_type'/>
    <var-decl name='tutti_executable_process_of_type' type-id='1bdd757c' mangled-name='tutti_executable_process_of_type' visibility='default' elf-symbol-id='tutti_executable_process_of_type'/>
    <var-decl name='tutti_executable_protocol_type' type-id='a28337f0' mangled-name='tutti_executable_protocol_type' visibility='default' elf-symbol-id='tutti_executable_protocol_type'/>
    <var-decl name='tutti_executable_read_type' type-id='4ee0fe06' mangled-name='tutti_executable_read_type' visibility='default' elf-symbol-id='tutti_executable_read_type'/>
    <var-decl name='tutti_executable_record_type' type-id='42bad0b4' mangled-name='tutti_executable_record_type' visibility='default' elf-symbol-id='tutti_executable_record_type'/>
    <var-decl name='tutti_executable_run_type' type-id='e7074e48' mangled-name='tutti_executable_run_type' visibility='default' elf-symbol-id='tutti_executable_run_type'/>
    <var-decl name='tutti_executable_time_collectives_type' type-id='2a67268d' mangled-name='tutti_executable_time_collectives_type' visibility='default' elf-symbol-id='tutti_executable_time_collectives_type'/>
    <var-decl name='tutti_executable_timing_type' type-id='f1988fb2' mangled-name='tutti_executable_timing_type' visibility='default' elf-symbol-id='tutti_executable_timing_type'/>
    <var-decl name='tutti_executable_trace_type' type-id='6f33a46a' mangled-name='tutti_executable_trace_type' visibility='default' elf-symbol-id='tutti_executable_trace_type'/>
    <var-decl name='tutti_executable_transport_type' type-id='e49f92a3' mangled-name='tutti_executable_transport_type' visibility='default' elf-symbol-id='tutti_executable_transport_type'/>
    <var-decl name='tutti_executable_use_stream_type' type-id='2782de81' mangled-name='tutti_executable_use_stream_type' visibility='default' elf-symbol-id='tutti_executable_use_stream_type'/>
    <var-decl name='tutti_executable_write_type' type-id='4ee0fe06' mangled-name='tutti_executable_write_type' visibility='default' elf-symbol-id='tutti_executable_write_type'/>
    <var-decl name='tutti_findings_ambiguity_type' type-id='1822bbab' mangled-name='tutti_findings_ambiguity_type' visibility='default' elf-symbol-id='tutti_findings_ambiguity_type'/>
    <var-decl name='tutti_findings_assumption_type' type-id='1822bbab' mangled-name='tutti_findings_assumption_type' visibility='default' elf-symbol-id='tutti_findings_assumption_type'/>
    <var-decl name='tutti_findings_at_type' type-id='234ea123' mangled-name='tutti_findings_at_type' visibility='default' elf-symbol-id='tutti_findings_at_type'/>
    <var-decl name='tutti_findings_count_type' type-id='bcb6b943' mangled-name='tutti_findings_count_type' visibility='default' elf-symbol-id='tutti_findings_count_type'/>
    <var-decl name='tutti_findings_free_type' type-id='b52523fb' mangled-name='tutti_findings_free_type' visibility='default' elf-symbol-id='tutti_findings_free_type'/>
    <var-decl name='tutti_findings_to_json_type' type-id='3b8f0ac2' mangled-name='tutti_findings_to_json_type' visibility='default' elf-symbol-id='tutti_findings_to_json_type'/>
    <var-decl name='tutti_findings_to_text_type' type-id='3b8f0ac2' mangled-name='tutti_findings_to_text_type' visibility='default' elf-symbol-id='tutti_findings_to_text_type'/>
    <var-decl name='tutti_findings_verdict_type' type-id='df17bcdd' mangled-name='tutti_findings_verdict_type' visibility='default' elf-symbol-id='tutti_findings_verdict_type'/>
    <var-decl name='tutti_flops_label_type' type-id='72a643e2' mangled-name='tutti_flops_label_type' visibility='default' elf-symbol-id='tutti_flops_label_type'/>
    <var-decl name='tutti_group_mode_name_type' type-id='7c84894a' mangled-name='tutti_group_mode_name_type' visibility='default' elf-symbol-id='tutti_group_mode_name_type'/>
    <var-decl name='tutti_group_mode_of_type' type-id='20878cb8' mangled-name='tutti_group_mode_of_type' visibility='default' elf-symbol-id='tutti_group_mode_of_type'/>
    <var-decl name='tutti_groups_free_type' type-id='fae73675' mangled-name='tutti_groups_free_type' visibility='default' elf-symbol-id='tutti_groups_free_type'/>
    <var-decl name='tutti_groups_orthogonal_type' type-id='4069fd4e' mangled-name='tutti_groups_orthogonal_type' visibility='default' elf-symbol-id='tutti_groups_orthogonal_type'/>
    <var-decl name='tutti_groups_parse_type' type-id='c626474f' mangled-name='tutti_groups_parse_type' visibility='default' elf-symbol-id='tutti_groups_parse_type'/>
    <var-decl name='tutti_groups_resolve_type' type-id='f6696c50' mangled-name='tutti_groups_resolve_type' visibility='default' elf-symbol-id='tutti_groups_resolve_type'/>
    <var-decl name='tutti_groups_resolve_one_type' type-id='87ded791' mangled-name='tutti_groups_resolve_one_type' visibility='default' elf-symbol-id='tutti_groups_resolve_one_type'/>
    <var-decl name='tutti_groups_to_text_type' type-id='b7cda33a' mangled-name='tutti_groups_to_text_type' visibility='default' elf-symbol-id='tutti_groups_to_text_type'/>
    <var-decl name='tutti_is_profile_type' type-id='baccc5ef' mangled-name='tutti_is_profile_type' visibility='default' elf-symbol-id='tutti_is_profile_type'/>
    <var-decl name='tutti_is_profile_folder_type' type-id='af3b614d' mangled-name='tutti_is_profile_folder_type' visibility='default' elf-symbol-id='tutti_is_profile_folder_type'/>
    <var-decl name='tutti_is_program_type' type-id='baccc5ef' mangled-name='tutti_is_program_type' visibility='default' elf-symbol-id='tutti_is_program_type'/>
    <var-decl name='tutti_library_name_type' type-id='3cbb0a0a' mangled-name='tutti_library_name_type' visibility='default' elf-symbol-id='tutti_library_name_type'/>
    <var-decl name='tutti_library_parse_type' type-id='9755901c' mangled-name='tutti_library_parse_type' visibility='default' elf-symbol-id='tutti_library_parse_type'/>
    <var-decl name='tutti_measurements_free_type' type-id='b54cda51' mangled-name='tutti_measurements_free_type' visibility='default' elf-symbol-id='tutti_measurements_free_type'/>
    <var-decl name='tutti_measurements_parse_type' type-id='ff85e8d1' mangled-name='tutti_measurements_parse_type' visibility='default' elf-symbol-id='tutti_measurements_parse_type'/>
    <var-decl name='tutti_mesh_placement_describe_type' type-id='36d8f0f8' mangled-name='tutti_mesh_placement_describe_type' visibility='default' elf-symbol-id='tutti_mesh_placement_describe_type'/>
    <var-decl name='tutti_mesh_placement_free_type' type-id='09e7b696' mangled-name='tutti_mesh_placement_free_type' visibility='default' elf-symbol-id='tutti_mesh_placement_free_type'/>
    <var-decl name='tutti_mesh_placement_to_assignment_json_type' type-id='2f2c6607' mangled-name='tutti_mesh_placement_to_assignment_json_type' visibility='default' elf-symbol-id='tutti_mesh_placement_to_assignment_json_type'/>
    <var-decl name='tutti_mesh_placement_to_json_type' type-id='2f2c6607' mangled-name='tutti_mesh_placement_to_json_type' visibility='default' elf-symbol-id='tutti_mesh_placement_to_json_type'/>
    <var-decl name='tutti_mesh_placement_to_table_type' type-id='2f2c6607' mangled-name='tutti_mesh_placement_to_table_type' visibility='default' elf-symbol-id='tutti_mesh_placement_to_table_type'/>
    <var-decl name='tutti_module_device_count_type' type-id='e5afc385' mangled-name='tutti_module_device_count_type' visibility='default' elf-symbol-id='tutti_module_device_count_type'/>
    <var-decl name='tutti_module_free_type' type-id='e2195b4d' mangled-name='tutti_module_free_type' visibility='default' elf-symbol-id='tutti_module_free_type'/>
    <var-decl name='tutti_module_parse_type' type-id='db10393c' mangled-name='tutti_module_parse_type' visibility='default' elf-symbol-id='tutti_module_parse_type'/>
    <var-decl name='tutti_op_name_type' type-id='465de82a' mangled-name='tutti_op_name_type' visibility='default' elf-symbol-id='tutti_op_name_type'/>
    <var-decl name='tutti_op_parse_type' type-id='5127aba0' mangled-name='tutti_op_parse_type' visibility='default' elf-symbol-id='tutti_op_parse_type'/>
    <var-decl name='tutti_place_type' type-id='5d54ea61' mangled-name='tutti_place_type' visibility='default' elf-symbol-id='tutti_place_type'/>
    <var-decl name='tutti_plan_allocation_bytes_type' type-id='ba902064' mangled-name='tutti_plan_allocation_bytes_type' visibility='default' elf-symbol-id='tutti_plan_allocation_bytes_type'/>
    <var-decl name='tutti_plan_break_down_type' type-id='9a3d7609' mangled-name='tutti_plan_break_down_type' visibility='default' elf-symbol-id='tutti_plan_break_down_type'/>
    <var-decl name='tutti_plan_clique_key_type' type-id='57d79c46' mangled-name='tutti_plan_clique_key_type' visibility='default' elf-symbol-id='tutti_plan_clique_key_type'/>
    <var-decl name='tutti_plan_collective_type' type-id='d4d8fa7e' mangled-name='tutti_plan_collective_type' visibility='default' elf-symbol-id='tutti_plan_collective_type'/>
    <var-decl name='tutti_plan_collective_axes_type' type-id='b8146a0c' mangled-name='tutti_plan_collective_axes_type' visibility='default' elf-symbol-id='tutti_plan_collective_axes_type'/>
    <var-decl name='tutti_plan_create_type' type-id='d70610ef' mangled-name='tutti_plan_create_type' visibility='default' elf-symbol-id='tutti_plan_create_type'/>
    <var-decl name='tutti_plan_create_replay_type' type-id='0b7b8658' mangled-name='tutti_plan_create_replay_type' visibility='default' elf-symbol-id='tutti_plan_create_replay_type'/>
    <var-decl name='tutti_plan_describe_type' type-id='08942418' mangled-name='tutti_plan_describe_type' visibility='default' elf-symbol-id='tutti_plan_describe_type'/>
    <var-decl name='tutti_plan_device_id_type' type-id='ba902063' mangled-name='tutti_plan_device_id_type' visibility='default' elf-symbol-id='tutti_plan_device_id_type'/>
    <var-decl name='tutti_plan_find_hangs_type' type-id='ce735584' mangled-name='tutti_plan_find_hangs_type' visibility='default' elf-symbol-id='tutti_plan_find_hangs_type'/>
    <var-decl name='tutti_plan_free_type' type-id='8650f01c' mangled-name='tutti_plan_free_type' visibility='default' elf-symbol-id='tutti_plan_free_type'/>
    <var-decl name='tutti_plan_input_type' type-id='cd1614e1' mangled-name='tutti_plan_input_type' visibility='default' elf-symbol-id='tutti_plan_input_type'/>
    <var-decl name='tutti_plan_input_origin_type' type-id='60aa9cca' mangled-name='tutti_plan_input_origin_type' visibility='default' elf-symbol-id='tutti_plan_input_origin_type'/>
    <var-decl name='tutti_plan_input_storage_type' type-id='20765c6a' mangled-name='tutti_plan_input_storage_type' visibility='default' elf-symbol-id='tutti_plan_input_storage_type'/>
    <var-decl name='tutti_plan_is_saved_type' type-id='baccc5ef' mangled-name='tutti_plan_is_saved_type' visibility='default' elf-symbol-id='tutti_plan_is_saved_type'/>
    <var-decl name='tutti_plan_measured_collective_type' type-id='8d117367' mangled-name='tutti_plan_measured_collective_type' visibility='default' elf-symbol-id='tutti_plan_measured_collective_type'/>
    <var-decl name='tutti_plan_measured_thunk_type' type-id='8d117367' mangled-name='tutti_plan_measured_thunk_type' visibility='default' elf-symbol-id='tutti_plan_measured_thunk_type'/>
    <var-decl name='tutti_plan_optimization_type' type-id='6fcfe786' mangled-name='tutti_plan_optimization_type' visibility='default' elf-symbol-id='tutti_plan_optimization_type'/>
    <var-decl name='tutti_plan_output_type' type-id='cd1614e1' mangled-name='tutti_plan_output_type' visibility='default' elf-symbol-id='tutti_plan_output_type'/>
    <var-decl name='tutti_plan_output_storage_type' type-id='20765c6a' mangled-name='tutti_plan_output_storage_type' visibility='default' elf-symbol-id='tutti_plan_output_storage_type'/>
    <var-decl name='tutti_plan_parse_type' type-id='aa4268f9' mangled-name='tutti_plan_parse_type' visibility='default' elf-symbol-id='tutti_plan_parse_type'/>
    <var-decl name='tutti_plan_profile_summary_type' type-id='047b44ea' mangled-name='tutti_plan_profile_summary_type' visibility='default' elf-symbol-id='tutti_plan_profile_summary_type'/>
    <var-decl name='tutti_plan_saving_type' type-id='975040d1' mangled-name='tutti_plan_saving_type' visibility='default' elf-symbol-id='tutti_plan_saving_type'/>
    <var-decl name='tutti_plan_step_time_type' type-id='0f1c99b6' mangled-name='tutti_plan_step_time_type' visibility='default' elf-symbol-id='tutti_plan_step_time_type'/>
    <var-decl name='tutti_plan_steps_type' type-id='6bb3e52c' mangled-name='tutti_plan_steps_type' visibility='default' elf-symbol-id='tutti_plan_steps_type'/>
    <var-decl name='tutti_plan_thunk_type' type-id='fa4e894e' mangled-name='tutti_plan_thunk_type' visibility='default' elf-symbol-id='tutti_plan_thunk_type'/>
    <var-decl name='tutti_plan_thunk_attribute_type' type-id='ba8132b3' mangled-name='tutti_plan_thunk_attribute_type' visibility='default' elf-symbol-id='tutti_plan_thunk_attribute_type'/>
    <var-decl name='tutti_plan_thunk_attribute_name_type' type-id='68ce478b' mangled-name='tutti_plan_thunk_attribute_name_type' visibility='default' elf-symbol-id='tutti_plan_thunk_attribute_name_type'/>
    <var-decl name='tutti_plan_thunk_shape_type' type-id='68ce478b' mangled-name='tutti_plan_thunk_shape_type' visibility='default' elf-symbol-id='tutti_plan_thunk_shape_type'/>
    <var-decl name='tutti_plan_to_json_type' type-id='c3e94165' mangled-name='tutti_plan_to_json_type' visibility='default' elf-symbol-id='tutti_plan_to_json_type'/>
    <var-decl name='tutti_plan_to_listing_type' type-id='c3e94165' mangled-name='tutti_plan_to_listing_type' visibility='default' elf-symbol-id='tutti_plan_to_listing_type'/>
    <var-decl name='tutti_plan_to_rank_table_type' type-id='d43fd617' mangled-name='tutti_plan_to_rank_table_type' visibility='default' elf-symbol-id='tutti_plan_to_rank_table_type'/>
    <var-decl name='tutti_plan_to_report_type' type-id='423785ce' mangled-name='tutti_plan_to_report_type' visibility='default' elf-symbol-id='tutti_plan_to_report_type'/>
    <var-decl name='tutti_plan_to_savings_type' type-id='c3e94165' mangled-name='tutti_plan_to_savings_type' visibility='default' elf-symbol-id='tutti_plan_to_savings_type'/>
    <var-decl name='tutti_plan_to_summary_type' type-id='c3e94165' mangled-name='tutti_plan_to_summary_type' visibility='default' elf-symbol-id='tutti_plan_to_summary_type'/>
    <var-decl name='tutti_plan_to_table_type' type-id='c3e94165' mangled-name='tutti_plan_to_table_type' visibility='default' elf-symbol-id='tutti_plan_to_table_type'/>
    <var-decl name='tutti_plan_to_trace_type' type-id='54ef00e3' mangled-name='tutti_plan_to_trace_type' visibility='default' elf-symbol-id='tutti_plan_to_trace_type'/>
    <var-decl name='tutti_plan_transfer_type' type-id='c569e907' mangled-name='tutti_plan_transfer_type' visibility='default' elf-symbol-id='tutti_plan_transfer_type'/>
    <var-decl name='tutti_plan_with_profile_type' type-id='63329842' mangled-name='tutti_plan_with_profile_type' visibility='default' elf-symbol-id='tutti_plan_with_profile_type'/>
    <var-decl name='tutti_plans_find_hangs_type' type-id='d5f5ee86' mangled-name='tutti_plans_find_hangs_type' visibility='default' elf-symbol-id='tutti_plans_find_hangs_type'/>
    <var-decl name='tutti_profile_find_module_type' type-id='fb272254' mangled-name='tutti_profile_find_module_type' visibility='default' elf-symbol-id='tutti_profile_find_module_type'/>
    <var-decl name='tutti_profile_free_type' type-id='acc6a7ca' mangled-name='tutti_profile_free_type' visibility='default' elf-symbol-id='tutti_profile_free_type'/>
    <var-decl name='tutti_profile_load_type' type-id='6f547120' mangled-name='tutti_profile_load_type' visibility='default' elf-symbol-id='tutti_profile_load_type'/>
    <var-decl name='tutti_profile_module_type' type-id='44852874' mangled-name='tutti_profile_module_type' visibility='default' elf-symbol-id='tutti_profile_module_type'/>
    <var-decl name='tutti_profile_module_count_type' type-id='16b60352' mangled-name='tutti_profile_module_count_type' visibility='default' elf-symbol-id='tutti_profile_module_count_type'/>
    <var-decl name='tutti_profile_parse_type' type-id='394657fd' mangled-name='tutti_profile_parse_type' visibility='default' elf-symbol-id='tutti_profile_parse_type'/>
    <var-decl name='tutti_profile_read_module_type' type-id='38b84d89' mangled-name='tutti_profile_read_module_type' visibility='default' elf-symbol-id='tutti_profile_read_module_type'/>
    <var-decl name='tutti_protocol_name_type' type-id='650a8621' mangled-name='tutti_protocol_name_type' visibility='default' elf-symbol-id='tutti_protocol_name_type'/>
    <var-decl name='tutti_protocol_parse_type' type-id='a94d7039' mangled-name='tutti_protocol_parse_type' visibility='default' elf-symbol-id='tutti_protocol_parse_type'/>
    <var-decl name='tutti_reducer_name_type' type-id='bb71aa5d' mangled-name='tutti_reducer_name_type' visibility='default' elf-symbol-id='tutti_reducer_name_type'/>
    <var-decl name='tutti_region_address_type' type-id='9b25d4ca' mangled-name='tutti_region_address_type' visibility='default' elf-symbol-id='tutti_region_address_type'/>
    <var-decl name='tutti_region_free_type' type-id='9e04a9c1' mangled-name='tutti_region_free_type' visibility='default' elf-symbol-id='tutti_region_free_type'/>
    <var-decl name='tutti_request_test_type' type-id='0f5d181d' mangled-name='tutti_request_test_type' visibility='default' elf-symbol-id='tutti_request_test_type'/>
    <var-decl name='tutti_request_wait_type' type-id='31d0c61f' mangled-name='tutti_request_wait_type' visibility='default' elf-symbol-id='tutti_request_wait_type'/>
    <var-decl name='tutti_request_wait_for_type' type-id='0be1302e' mangled-name='tutti_request_wait_for_type' visibility='default' elf-symbol-id='tutti_request_wait_for_type'/>
    <var-decl name='tutti_runtime_all_gather_type' type-id='31bb1e93' mangled-name='tutti_runtime_all_gather_type' visibility='default' elf-symbol-id='tutti_runtime_all_gather_type'/>
    <var-decl name='tutti_runtime_backend_type' type-id='24cb27b1' mangled-name='tutti_runtime_backend_type' visibility='default' elf-symbol-id='tutti_runtime_backend_type'/>
    <var-decl name='tutti_runtime_create_type' type-id='ccc84041' mangled-name='tutti_runtime_create_type' visibility='default' elf-symbol-id='tutti_runtime_create_type'/>
    <var-decl name='tutti_runtime_free_type' type-id='5323dca1' mangled-name='tutti_runtime_free_type' visibility='default' elf-symbol-id='tutti_runtime_free_type'/>
    <var-decl name='tutti_runtime_handle_opcode_type' type-id='9d391d19' mangled-name='tutti_runtime_handle_opcode_type' visibility='default' elf-symbol-id='tutti_runtime_handle_opcode_type'/>
    <var-decl name='tutti_runtime_handle_opcode_on_device_type' type-id='9d391d19' mangled-name='tutti_runtime_handle_opcode_on_device_type' visibility='default' elf-symbol-id='tutti_runtime_handle_opcode_on_device_type'/>
    <var-decl name='tutti_runtime_handle_target_type' type-id='9d391d19' mangled-name='tutti_runtime_handle_target_type' visibility='default' elf-symbol-id='tutti_runtime_handle_target_type'/>
    <var-decl name='tutti_runtime_handle_target_on_device_type' type-id='9d391d19' mangled-name='tutti_runtime_handle_target_on_device_type' visibility='default' elf-symbol-id='tutti_runtime_handle_target_on_device_type'/>
    <var-decl name='tutti_runtime_link_type' type-id='41b024a6' mangled-name='tutti_runtime_link_type' visibility='default' elf-symbol-id='tutti_runtime_link_type'/>
    <var-decl name='tutti_runtime_list_cliques_type' type-id='d8a43c8b' mangled-name='tutti_runtime_list_cliques_type' visibility='default' elf-symbol-id='tutti_runtime_list_cliques_type'/>
    <var-decl name='tutti_runtime_process_type' type-id='54d874e9' mangled-name='tutti_runtime_process_type' visibility='default' elf-symbol-id='tutti_runtime_process_type'/>
    <var-decl name='tutti_runtime_process_count_type' type-id='54d874e9' mangled-name='tutti_runtime_process_count_type' visibility='default' elf-symbol-id='tutti_runtime_process_count_type'/>
    <var-decl name='tutti_runtime_processor_type' type-id='e26de1cb' mangled-name='tutti_runtime_processor_type' visibility='default' elf-symbol-id='tutti_runtime_processor_type'/>
    <var-decl name='tutti_runtime_processor_count_type' type-id='54d874e9' mangled-name='tutti_runtime_processor_count_type' visibility='default' elf-symbol-id='tutti_runtime_processor_count_type'/>
    <var-decl name='tutti_runtime_room_for_type' type-id='4ff81f99' mangled-name='tutti_runtime_room_for_type' visibility='default' elf-symbol-id='tutti_runtime_room_for_type'/>
    <var-decl name='tutti_runtime_topology_type' type-id='6340b2bd' mangled-name='tutti_runtime_topology_type' visibility='default' elf-symbol-id='tutti_runtime_topology_type'/>
    <var-decl name='tutti_runtime_why_lost_type' type-id='c9a0cad2' mangled-name='tutti_runtime_why_lost_type' visibility='default' elf-symbol-id='tutti_runtime_why_lost_type'/>
    <var-decl name='tutti_selections_free_type' type-id='7de6bf27' mangled-name='tutti_selections_free_type' visibility='default' elf-symbol-id='tutti_selections_free_type'/>
    <var-decl name='tutti_simt_stream_call_type' type-id='8a3fb51c' mangled-name='tutti_simt_stream_call_type' visibility='default' elf-symbol-id='tutti_simt_stream_call_type'/>
    <var-decl name='tutti_simt_stream_create_type' type-id='166d485e' mangled-name='tutti_simt_stream_create_type' visibility='default' elf-symbol-id='tutti_simt_stream_create_type'/>
    <var-decl name='tutti_simt_stream_free_type' type-id='a599b42b' mangled-name='tutti_simt_stream_free_type' visibility='default' elf-symbol-id='tutti_simt_stream_free_type'/>
    <var-decl name='tutti_simt_stream_synchronize_type' type-id='a599b42b' mangled-name='tutti_simt_stream_synchronize_type' visibility='default' elf-symbol-id='tutti_simt_stream_synchronize_type'/>
    <var-decl name='tutti_steps_at_type' type-id='50e3efa9' mangled-name='tutti_steps_at_type' visibility='default' elf-symbol-id='tutti_steps_at_type'/>
    <var-decl name='tutti_steps_chunk_type' type-id='edbfe949' mangled-name='tutti_steps_chunk_type' visibility='default' elf-symbol-id='tutti_steps_chunk_type'/>
    <var-decl name='tutti_steps_describe_type' type-id='edc8cc30' mangled-name='tutti_steps_describe_type' visibility='default' elf-symbol-id='tutti_steps_describe_type'/>
    <var-decl name='tutti_steps_free_type' type-id='b7b59dfc' mangled-name='tutti_steps_free_type' visibility='default' elf-symbol-id='tutti_steps_free_type'/>
    <var-decl name='tutti_task_attribute_type' type-id='8f9e7b71' mangled-name='tutti_task_attribute_type' visibility='default' elf-symbol-id='tutti_task_attribute_type'/>
    <var-decl name='tutti_text_free_type' type-id='05f34770' mangled-name='tutti_text_free_type' visibility='default' elf-symbol-id='tutti_text_free_type'/>
    <var-decl name='tutti_text_read_type' type-id='79c6b2e4' mangled-name='tutti_text_read_type' visibility='default' elf-symbol-id='tutti_text_read_type'/>
    <var-decl name='tutti_thunk_kind_name_type' type-id='78c55d82' mangled-name='tutti_thunk_kind_name_type' visibility='default' elf-symbol-id='tutti_thunk_kind_name_type'/>
    <var-decl name='tutti_time_label_type' type-id='72a643e2' mangled-name='tutti_time_label_type' visibility='default' elf-symbol-id='tutti_time_label_type'/>
    <var-decl name='tutti_topology_description_type' type-id='e88f11ea' mangled-name='tutti_topology_description_type' visibility='default' elf-symbol-id='tutti_topology_description_type'/>
    <var-decl name='tutti_topology_devices_per_node_type' type-id='3275a292' mangled-name='tutti_topology_devices_per_node_type' visibility='default' elf-symbol-id='tutti_topology_devices_per_node_type'/>
    <var-decl name='tutti_topology_free_type' type-id='c93e97fa' mangled-name='tutti_topology_free_type' visibility='default' elf-symbol-id='tutti_topology_free_type'/>
    <var-decl name='tutti_topology_load_type' type-id='f235d17a' mangled-name='tutti_topology_load_type' visibility='default' elf-symbol-id='tutti_topology_load_type'/>
    <var-decl name='tutti_topology_name_type' type-id='e88f11ea' mangled-name='tutti_topology_name_type' visibility='default' elf-symbol-id='tutti_topology_name_type'/>
    <var-decl name='tutti_topology_parse_type' type-id='f80dfb67' mangled-name='tutti_topology_parse_type' visibility='default' elf-symbol-id='tutti_topology_parse_type'/>
    <var-decl name='tutti_topology_presets_type' type-id='913f279e' mangled-name='tutti_topology_presets_type' visibility='default' elf-symbol-id='tutti_topology_presets_type'/>
    <var-decl name='tutti_topology_set_type' type-id='ed301103' mangled-name='tutti_topology_set_type' visibility='default' elf-symbol-id='tutti_topology_set_type'/>
    <var-decl name='tutti_topology_to_json_type' type-id='65c577af' mangled-name='tutti_topology_to_json_type' visibility='default' elf-symbol-id='tutti_topology_to_json_type'/>
    <var-decl name='tutti_type_load_type' type-id='365e9d37' mangled-name='tutti_type_load_type' visibility='default' elf-symbol-id='tutti_type_load_type'/>
    <var-decl name='tutti_type_name_type' type-id='fae723b1' mangled-name='tutti_type_name_type' visibility='default' elf-symbol-id='tutti_type_name_type'/>
    <var-decl name='tutti_type_parse_type' type-id='4432a115' mangled-name='tutti_type_parse_type' visibility='default' elf-symbol-id='tutti_type_parse_type'/>
    <var-decl name='tutti_type_size_type' type-id='20f2a489' mangled-name='tutti_type_size_type' visibility='default' elf-symbol-id='tutti_type_size_type'/>
    <var-decl name='tutti_type_store_type' type-id='64aba4bf' mangled-name='tutti_type_store_type' visibility='default' elf-symbol-id='tutti_type_store_type'/>
    <var-decl name='tutti_version_type' type-id='e5f872ed' mangled-name='tutti_version_type' visibility='default' elf-symbol-id='tutti_version_type'/>
    <function-type size-in-bits='64' id='e0e37a39'>
      <parameter type-id='80f4b756'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='e4468a9b'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='4472dbf6'>
      <parameter type-id='7c311046'/>
      <parameter type-id='7c311046'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='c01123ac'>
      <parameter type-id='e875867f'/>
      <parameter type-id='e875867f'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='57a4c16f'>
      <parameter type-id='f31ae56c'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='89ff3e0b'>
      <parameter type-id='da782f04'/>
      <return type-id='26a90f95'/>
    </function-type>
    <function-type size-in-bits='64' id='e5f36f01'>
      <parameter type-id='7c311046'/>
      <return type-id='26a90f95'/>
    </function-type>
    <function-type size-in-bits='64' id='2f4a6188'>
      <parameter type-id='05d2174f'/>
      <parameter type-id='cb785ebf'/>
      <return type-id='26a90f95'/>
    </function-type>
    <function-type size-in-bits='64' id='9673c2a0'>
      <parameter type-id='0bcf8d1d'/>
      <return type-id='26a90f95'/>
    </function-type>
    <function-type size-in-bits='64' id='b415a750'>
      <parameter type-id='e875867f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='26a90f95'/>
    </function-type>
    <function-type size-in-bits='64' id='5b94965b'>
      <parameter type-id='507a9844'/>
      <return type-id='26a90f95'/>
    </function-type>
    <function-type size-in-bits='64' id='1f3a0549'>
      <parameter type-id='3f945476'/>
      <return type-id='26a90f95'/>
    </function-type>
    <function-type size-in-bits='64' id='a56eb35c'>
      <parameter type-id='3f945476'/>
      <parameter type-id='3ae885ac'/>
      <return type-id='26a90f95'/>
    </function-type>
    <function-type size-in-bits='64' id='fcad224a'>
      <parameter type-id='3f945476'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='26a90f95'/>
    </function-type>
    <function-type size-in-bits='64' id='c1f4a8ff'>
      <parameter type-id='3f945476'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='80f4b756'/>
      <return type-id='26a90f95'/>
    </function-type>
    <function-type size-in-bits='64' id='375efdbf'>
      <parameter type-id='3f945476'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='26a90f95'/>
    </function-type>
    <function-type size-in-bits='64' id='1add9dcf'>
      <parameter type-id='3f945476'/>
      <parameter type-id='cb785ebf'/>
      <return type-id='26a90f95'/>
    </function-type>
    <function-type size-in-bits='64' id='f6296951'>
      <parameter type-id='d3d34781'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='26a90f95'/>
    </function-type>
    <function-type size-in-bits='64' id='0bfb7a5b'>
      <parameter type-id='3ae885ac'/>
      <return type-id='26a90f95'/>
    </function-type>
    <function-type size-in-bits='64' id='1342d587'>
      <parameter type-id='05897778'/>
      <return type-id='26a90f95'/>
    </function-type>
    <function-type size-in-bits='64' id='035d4030'>
      <parameter type-id='05897778'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='26a90f95'/>
    </function-type>
    <function-type size-in-bits='64' id='18026b45'>
      <parameter type-id='3f945476'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='018aa651'/>
    </function-type>
    <function-type size-in-bits='64' id='0105c2a6'>
      <parameter type-id='e4c54e40'/>
      <return type-id='93d082cb'/>
    </function-type>
    <function-type size-in-bits='64' id='de7b2d8d'>
      <parameter type-id='280ab170'/>
      <parameter type-id='3f945476'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='09126f14'/>
    </function-type>
    <function-type size-in-bits='64' id='12c28f03'>
      <parameter type-id='7c311046'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='72a05b58'/>
    </function-type>
    <function-type size-in-bits='64' id='528f1e84'>
      <parameter type-id='3f945476'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='c7c5cbbc'/>
    </function-type>
    <function-type size-in-bits='64' id='11a5ac07'>
      <parameter type-id='0bcf8d1d'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='1d15d044'/>
    </function-type>
    <function-type size-in-bits='64' id='d1d93480'>
      <parameter type-id='a0eb0f08'/>
      <return type-id='10cda417'/>
    </function-type>
    <function-type size-in-bits='64' id='ccf5ce0c'>
      <parameter type-id='9da381c4'/>
      <return type-id='10cda417'/>
    </function-type>
    <function-type size-in-bits='64' id='91e08554'>
      <parameter type-id='d3d34781'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='940ec508'/>
    </function-type>
    <function-type size-in-bits='64' id='df2bc3e2'>
      <parameter type-id='e4c54e40'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='f5e32748'/>
    </function-type>
    <function-type size-in-bits='64' id='cf72801b'>
      <parameter type-id='3f945476'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='917f8a0d'/>
    </function-type>
    <function-type size-in-bits='64' id='d8ac0e5e'>
      <parameter type-id='507a9844'/>
      <return type-id='f90e8d2f'/>
    </function-type>
    <function-type size-in-bits='64' id='f6cb834e'>
      <parameter type-id='3f945476'/>
      <return type-id='44ca6935'/>
    </function-type>
    <function-type size-in-bits='64' id='86e116cf'>
      <parameter type-id='d3d34781'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='ed78a5c2'/>
    </function-type>
    <function-type size-in-bits='64' id='ebed7662'>
      <parameter type-id='9cdda1ee'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='19e8e75e'/>
    </function-type>
    <function-type size-in-bits='64' id='d32509a0'>
      <parameter type-id='3f945476'/>
      <return type-id='13ef32db'/>
    </function-type>
    <function-type size-in-bits='64' id='1860c26d'>
      <parameter type-id='3f945476'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='0169599d'/>
    </function-type>
    <function-type size-in-bits='64' id='74cdd2dc'>
      <parameter type-id='e4c54e40'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='4e7867be'/>
    </function-type>
    <function-type size-in-bits='64' id='f7ae8cfd'>
      <parameter type-id='280ab170'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='fb702bd6'/>
    </function-type>
    <function-type size-in-bits='64' id='6f649fb4'>
      <parameter type-id='3f945476'/>
      <return type-id='87a1747f'/>
    </function-type>
    <function-type size-in-bits='64' id='8f1c7896'>
      <parameter type-id='280ab170'/>
      <return type-id='16eb465b'/>
    </function-type>
    <function-type size-in-bits='64' id='6b7e88f0'>
      <parameter type-id='3f945476'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='1487dc24'/>
    </function-type>
    <function-type size-in-bits='64' id='96a7fdec'>
      <parameter type-id='3f945476'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='fef6395e'/>
    </function-type>
    <function-type size-in-bits='64' id='48d24bf0'>
      <parameter type-id='05d2174f'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='8d9f5d09'/>
    </function-type>
    <function-type size-in-bits='64' id='27170d63'>
      <parameter type-id='3f945476'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='62642b89'/>
    </function-type>
    <function-type size-in-bits='64' id='403dbc71'>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='7c61210a'>
      <parameter type-id='5d8cb8d3'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='9253ddab'>
      <parameter type-id='e006021f'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='59651c8f'>
      <parameter type-id='05d2174f'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='d7565b3f'>
      <parameter type-id='0bcf8d1d'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='5cdb16c5'>
      <parameter type-id='d3d34781'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='4effb9b5'>
      <parameter type-id='b03f3994'/>
      <parameter type-id='80f4b756'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='e76a4398'>
      <parameter type-id='3ae885ac'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='ff038e5e'>
      <parameter type-id='f31ae56c'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='a85ff436'>
      <parameter type-id='7ea377a0'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='ca829b20'>
      <parameter type-id='776bab34'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='ef94ed60'>
      <parameter type-id='1e848b32'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='da22ad48'>
      <parameter type-id='aae56770'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='43affea5'>
      <parameter type-id='e5b6470b'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='d4ff3949'>
      <parameter type-id='df6a39a9'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='68d93f78'>
      <parameter type-id='790c5310'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='e696507d'>
      <parameter type-id='4d515977'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='8205e42c'>
      <return type-id='13956559'/>
    </function-type>
    <function-type size-in-bits='64' id='404ba514'>
      <parameter type-id='3f945476'/>
      <return type-id='5e4b768c'/>
    </function-type>
    <function-type size-in-bits='64' id='0cbe65b3'>
      <parameter type-id='4d515977'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='a0eb0f08'/>
    </function-type>
    <function-type size-in-bits='64' id='97c6460d'>
      <parameter type-id='05897778'/>
      <parameter type-id='3f945476'/>
      <return type-id='a0eb0f08'/>
    </function-type>
    <function-type size-in-bits='64' id='5950eb37'>
      <parameter type-id='e006021f'/>
      <return type-id='d202d85e'/>
    </function-type>
    <function-type size-in-bits='64' id='3ccf0956'>
      <parameter type-id='aae56770'/>
      <parameter type-id='c894953d'/>
      <parameter type-id='c894953d'/>
      <return type-id='776bab34'/>
    </function-type>
    <function-type size-in-bits='64' id='8176fa36'>
      <parameter type-id='05d2174f'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='7d3cd834'/>
      <return type-id='e5b6470b'/>
    </function-type>
    <function-type size-in-bits='64' id='fa2bc309'>
      <parameter type-id='0bcf8d1d'/>
      <return type-id='79aafae8'/>
    </function-type>
    <function-type size-in-bits='64' id='26f6f36c'>
      <parameter type-id='d2793254'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='5e95728f'>
      <parameter type-id='7c311046'/>
      <parameter type-id='7c311046'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='0211c439'>
      <parameter type-id='5d8cb8d3'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='ee0d3fba'>
      <parameter type-id='5d8cb8d3'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='89454f6a'>
      <parameter type-id='05d2174f'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='29aa0d0f'>
      <parameter type-id='0bcf8d1d'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='fd0d9df9'>
      <parameter type-id='abb3edf3'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='ba8c8ea7'>
      <parameter type-id='3f945476'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='ba8c8ea8'>
      <parameter type-id='3f945476'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='9da381c4'/>
    </function-type>
    <function-type size-in-bits='64' id='f461fbd0'>
      <parameter type-id='3f945476'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='ccc26a40'>
      <parameter type-id='9cdda1ee'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='7286c735'>
      <parameter type-id='d3d34781'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='f6f328e8'>
      <parameter type-id='3ae885ac'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='cc710c2d'>
      <parameter type-id='4d515977'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='c452eb7e'>
      <parameter type-id='2666f8fd'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80a8aece'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='52720da0'/>
    </function-type>
    <function-type size-in-bits='64' id='cc5a6af3'>
      <parameter type-id='2666f8fd'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='52720da0'/>
    </function-type>
    <function-type size-in-bits='64' id='d5742a24'>
      <parameter type-id='2666f8fd'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='aae56770'/>
      <parameter type-id='80a8aece'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='3368784c'/>
      <return type-id='52720da0'/>
    </function-type>
    <function-type size-in-bits='64' id='a08da38d'>
      <parameter type-id='3f945476'/>
      <return type-id='0c0b9fd1'/>
    </function-type>
    <function-type size-in-bits='64' id='677ee63f'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='2666f8fd'/>
    </function-type>
    <function-type size-in-bits='64' id='45740240'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='dcbcb177'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='a8f6e12b'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='61dcb63e'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='fdca106a'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='550f5e85'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='7695398e'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='58399895'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='934cbb0d'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='e581bc80'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='0efca658'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='33ca3f2f'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='400cb119'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='7e1255c0'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='03b16e42'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='9b23c9ad'/>
      <parameter type-id='78c01427'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='373cce2f'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='32486bb7'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='113d4e0d'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='45010ad1'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='5ea9aa11'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='b00d8f07'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='dfa459bb'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='33ca3f2f'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='2fa2de2d'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='1899938e'/>
      <parameter type-id='6cf08bca'/>
      <parameter type-id='7292109c'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='81ea0692'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='d0ebd1f8'/>
      <parameter type-id='06b5425a'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='491d8f8e'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='b00d8f07'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='376968f3'>
      <parameter type-id='da782f04'/>
      <parameter type-id='06b5425a'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='0d18fc96'>
      <parameter type-id='7c311046'/>
      <parameter type-id='047f60e1'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='59bd7950'>
      <parameter type-id='5d8cb8d3'/>
      <parameter type-id='aae56770'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='c894953d'/>
      <parameter type-id='95fe87f2'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='c405c4a5'>
      <parameter type-id='e875867f'/>
      <parameter type-id='776bab34'/>
      <parameter type-id='d2793254'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='61dcb63e'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='776040de'>
      <parameter type-id='e875867f'/>
      <parameter type-id='776bab34'/>
      <parameter type-id='d2793254'/>
      <parameter type-id='61dcb63e'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='ac41705f'>
      <parameter type-id='193343b8'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='9b23c9ad'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='b451465c'>
      <parameter type-id='193343b8'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='bc31f97c'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='4883ab9d'>
      <parameter type-id='abb3edf3'/>
      <parameter type-id='d96a6cdd'/>
      <parameter type-id='dae53933'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='4cafe813'>
      <parameter type-id='abb3edf3'/>
      <parameter type-id='d96a6cdd'/>
      <parameter type-id='45010ad1'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='c0478f6b'>
      <parameter type-id='3f945476'/>
      <parameter type-id='6d60f45d'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='9b23c9ad'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='08374138'>
      <parameter type-id='3f945476'/>
      <parameter type-id='9cdda1ee'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='45010ad1'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='ed41a846'>
      <parameter type-id='3f945476'/>
      <parameter type-id='aac58bad'/>
      <parameter type-id='45010ad1'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='c6bd0012'>
      <parameter type-id='3f945476'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='a09af5e3'/>
      <parameter type-id='70b715e1'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='f9eb33ec'>
      <parameter type-id='3f945476'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='047f60e1'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='6591873d'>
      <parameter type-id='9cdda1ee'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='d0ebd1f8'/>
      <parameter type-id='06b5425a'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='e30cea4a'>
      <parameter type-id='9cdda1ee'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='7292109c'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='0575dcf5'>
      <parameter type-id='003cfbaa'/>
      <parameter type-id='0966d616'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='39547c70'>
      <parameter type-id='3ae885ac'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='7aae288d'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='33ca3f2f'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='c3c55851'>
      <parameter type-id='3ae885ac'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='4f70f2f9'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='7aae288d'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='33ca3f2f'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='688b6213'>
      <parameter type-id='3ae885ac'/>
      <parameter type-id='b878d099'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='371f7bb6'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='1e0e17fe'>
      <parameter type-id='3ae885ac'/>
      <parameter type-id='b878d099'/>
      <parameter type-id='cb785ebf'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='e5c8f60d'>
      <parameter type-id='3ae885ac'/>
      <parameter type-id='b878d099'/>
      <parameter type-id='40aee8da'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='48ffa8f8'>
      <parameter type-id='3ae885ac'/>
      <parameter type-id='f7afd908'/>
      <parameter type-id='7292109c'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='c207ec1f'>
      <parameter type-id='d202d85e'/>
      <parameter type-id='80f4b756'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='a08268d9'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='6d60f45d'/>
      <parameter type-id='32486bb7'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='fcf8b2e8'>
      <parameter type-id='a6064990'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='50c62c18'>
      <parameter type-id='a6064990'/>
      <parameter type-id='6d60f45d'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='15e60fce'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='c3d811d3'>
      <parameter type-id='a6064990'/>
      <parameter type-id='a0eb0f08'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='61259f47'>
      <parameter type-id='a6064990'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='15e60fce'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='98a055b0'>
      <parameter type-id='a6064990'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='25b8c1da'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='77bda3fe'>
      <parameter type-id='a6064990'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='4d515977'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='ddb410a7'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='b61cf8f6'>
      <parameter type-id='a6064990'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='4d515977'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='ca711a9a'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='ddb410a7'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='76c64769'>
      <parameter type-id='a6064990'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='4d515977'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='ddb410a7'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='99b45c76'>
      <parameter type-id='a6064990'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='25b8c1da'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='a9143984'>
      <parameter type-id='a6064990'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='ddb410a7'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='acab90e2'>
      <parameter type-id='a6064990'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='4d515977'/>
      <parameter type-id='df6a39a9'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='ddb410a7'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='d804d405'>
      <parameter type-id='a6064990'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='4d515977'/>
      <parameter type-id='df6a39a9'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='ddb410a7'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='9faa316e'>
      <parameter type-id='a6064990'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='4d515977'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='ddb410a7'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='fb422ba1'>
      <parameter type-id='a6064990'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='4d515977'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='ddb410a7'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='b7149d8e'>
      <parameter type-id='38a9a7d0'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='7408d286'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='347b597b'>
      <parameter type-id='38a9a7d0'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='7402bf62'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='797cc5d4'>
      <parameter type-id='38a9a7d0'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='a28ef630'>
      <parameter type-id='38a9a7d0'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='ca159515'/>
      <parameter type-id='d8e6b335'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='b4b37821'>
      <parameter type-id='38a9a7d0'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='a0a9ba01'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='1232976e'>
      <parameter type-id='38a9a7d0'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='bfef8712'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='fce6550d'>
      <parameter type-id='38a9a7d0'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='8ac0fccb'>
      <parameter type-id='c9367137'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='862ab3c9'>
      <parameter type-id='c9367137'/>
      <parameter type-id='d8e6b335'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='47e8cd64'>
      <parameter type-id='c9367137'/>
      <parameter type-id='a0eb0f08'/>
      <parameter type-id='d8e6b335'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='78f76a7f'>
      <parameter type-id='05897778'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='9b23c9ad'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='e4d4b6d0'>
      <parameter type-id='05897778'/>
      <parameter type-id='6b7c5018'/>
      <parameter type-id='15e60fce'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='5a5e9f95'>
      <parameter type-id='05897778'/>
      <parameter type-id='3f945476'/>
      <parameter type-id='6d60f45d'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='2d136e8e'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='8dbee45a'>
      <parameter type-id='05897778'/>
      <parameter type-id='3f945476'/>
      <parameter type-id='2d136e8e'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='c0cd2a07'>
      <parameter type-id='05897778'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='6b7c5018'/>
      <parameter type-id='15e60fce'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='b8ed8d04'>
      <parameter type-id='ffae3bcc'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='5d03dc1f'>
      <parameter type-id='4fe0bd5f'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80f4b756'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='038874eb'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80f4b756'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='ed3b9b78'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b03f3994'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='9ff67a0a'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='a0eb0f08'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='ae38fa54'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='a0eb0f08'/>
      <parameter type-id='26a90f95'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='74a810ee'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='f096f2e7'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='8779feb0'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='9d6131f2'/>
    </function-type>
    <function-type size-in-bits='64' id='c8a0ec52'>
      <parameter type-id='3f945476'/>
      <return type-id='ec16fe3e'/>
    </function-type>
    <function-type size-in-bits='64' id='85cb0f83'>
      <parameter type-id='7c311046'/>
      <return type-id='f0981eec'/>
    </function-type>
    <function-type size-in-bits='64' id='5f052b26'>
      <parameter type-id='26a90f95'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='a9dc4e6b'>
      <parameter type-id='4d515977'/>
      <parameter type-id='a0eb0f08'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='5ef41a5c'>
      <parameter type-id='34f9d3e7'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='f026ba4a'>
      <parameter type-id='0c0b9fd1'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='a01955ce'>
      <parameter type-id='2666f8fd'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='82f6a32b'>
      <parameter type-id='2666f8fd'/>
      <parameter type-id='80f4b756'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='aa6a0341'>
      <parameter type-id='2666f8fd'/>
      <parameter type-id='52720da0'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80f4b756'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='b71d2526'>
      <parameter type-id='2666f8fd'/>
      <parameter type-id='52720da0'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='fc5c0d2f'>
      <parameter type-id='2666f8fd'/>
      <parameter type-id='52720da0'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='a0eb0f08'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='9f456d3a'>
      <parameter type-id='2cf76c11'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='59cec549'>
      <parameter type-id='a6064990'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='7fe9aaeb'>
      <parameter type-id='9d6131f2'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='fb7ad919'>
      <parameter type-id='38a9a7d0'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='eef0bc1a'>
      <parameter type-id='38a9a7d0'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='4b52457f'>
      <parameter type-id='ec16fe3e'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='11cc0d29'>
      <parameter type-id='c4d2cfa0'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='e36d78fd'>
      <parameter type-id='dbde4b64'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='e988cdc4'>
      <parameter type-id='d60f2dcb'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='eba6a2a9'>
      <parameter type-id='46371454'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='7133c522'>
      <parameter type-id='eadd10a1'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='af07f530'>
      <parameter type-id='cd777517'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='1b7ef165'>
      <parameter type-id='2d3346d4'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='b418c505'>
      <parameter type-id='05897778'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='5598b86d'>
      <parameter type-id='05897778'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='f26fc968'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='2ca04d93'>
      <parameter type-id='95fe87f2'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='ccbb768f'>
      <parameter type-id='c2b064ae'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='edd09072'>
      <parameter type-id='c2b064ae'/>
      <parameter type-id='b7f9d8e6'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='7bb521fa'>
      <parameter type-id='cac60311'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='422d01d8'>
      <parameter type-id='4fe0bd5f'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='c5c76c9c'>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='074383ce'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='59978ea6'/>
      <parameter type-id='80f4b756'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='34418658'>
      <parameter type-id='046b2ac7'/>
      <return type-id='eaa32e2f'/>
    </function-type>
  </abi-instr>
</abi-corpus>
