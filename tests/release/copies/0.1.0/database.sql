SET client_encoding = 'UTF8';
SELECT pg_catalog.set_config('search_path', '', false);
CREATE FUNCTION public.add_up_spending() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF OLD.micros > 0 THEN
        UPDATE spending
        SET micros = micros - OLD.micros, paid = paid - OLD.micros * (NOT OLD.prepaid)::int
        WHERE project = OLD.project AND hour = date_trunc('hour', OLD.at, 'UTC');
    END IF;
    IF NEW.micros > 0 THEN
        INSERT INTO spending VALUES (NEW.project, date_trunc('hour', NEW.at, 'UTC'),
                                     NEW.micros, NEW.micros * (NOT NEW.prepaid)::int)
        ON CONFLICT (project, hour) DO UPDATE
        SET micros = spending.micros + excluded.micros, paid = spending.paid + excluded.paid;
    END IF;
    RETURN NULL;
END
$$;
CREATE FUNCTION public.refuse() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    RAISE EXCEPTION '%', TG_ARGV[0];
END
$$;
CREATE TABLE public.agents (
    id bigint NOT NULL,
    project uuid NOT NULL,
    name text NOT NULL,
    module text NOT NULL,
    ordinal integer NOT NULL,
    by_hand boolean NOT NULL,
    surplus boolean DEFAULT false NOT NULL,
    max_consecutive_blocked integer,
    max_gate_corrections integer,
    task_budget_micros bigint,
    state text DEFAULT 'idle'::text NOT NULL,
    task bigint,
    attempt uuid,
    looking boolean DEFAULT true,
    held_back text,
    reason text,
    paused_until timestamp with time zone,
    consecutive_blocked integer DEFAULT 0 NOT NULL,
    outage_since timestamp with time zone,
    noop_due boolean DEFAULT true NOT NULL,
    CONSTRAINT agents_check CHECK (((state = ANY (ARRAY['working'::text, 'awaiting_gate'::text])) = (task IS NOT NULL))),
    CONSTRAINT agents_check1 CHECK (((task IS NULL) = (attempt IS NULL))),
    CONSTRAINT agents_check2 CHECK (((state = 'idle'::text) = (looking IS NOT NULL))),
    CONSTRAINT agents_check3 CHECK (((state = 'idle'::text) OR (held_back IS NULL))),
    CONSTRAINT agents_check4 CHECK (((state = ANY (ARRAY['idle_tripped'::text, 'paused'::text])) = (reason IS NOT NULL))),
    CONSTRAINT agents_check5 CHECK (((state = 'paused'::text) = (paused_until IS NOT NULL))),
    CONSTRAINT agents_consecutive_blocked_check CHECK ((consecutive_blocked >= 0)),
    CONSTRAINT agents_held_back_check CHECK ((held_back = ANY (ARRAY['until'::text, 'budget'::text, 'reserved'::text]))),
    CONSTRAINT agents_state_check CHECK ((state = ANY (ARRAY['idle'::text, 'working'::text, 'awaiting_gate'::text, 'idle_tripped'::text, 'paused'::text])))
);
ALTER TABLE public.agents ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.agents_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.approvals (
    id bigint NOT NULL,
    project uuid NOT NULL,
    task bigint NOT NULL,
    commit text NOT NULL,
    status text DEFAULT 'waiting'::text NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT approvals_status_check CHECK ((status = ANY (ARRAY['waiting'::text, 'approved'::text, 'denied'::text, 'withdrawn'::text])))
);
ALTER TABLE public.approvals ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.approvals_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.attempts (
    id uuid NOT NULL,
    task bigint NOT NULL,
    agent text NOT NULL,
    reserved_micros bigint,
    partial boolean NOT NULL,
    paid_micros bigint,
    paid_partial boolean DEFAULT false NOT NULL,
    started_at timestamp with time zone DEFAULT now() NOT NULL,
    ended_at timestamp with time zone,
    outcome text,
    reason text,
    counts boolean,
    CONSTRAINT attempts_check CHECK ((num_nulls(ended_at, outcome, reason, counts) = ANY (ARRAY[0, 4]))),
    CONSTRAINT attempts_outcome_check CHECK ((outcome = ANY (ARRAY['done'::text, 'approved'::text, 'blocked'::text, 'cancelled'::text, 'released'::text])))
);
CREATE TABLE public.baselines (
    project uuid NOT NULL,
    key text NOT NULL,
    value bytea NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.bundles (
    project uuid NOT NULL,
    commit text NOT NULL,
    prerequisite text NOT NULL,
    data bytea NOT NULL,
    patch bytea
);
CREATE TABLE public.costs (
    id uuid NOT NULL,
    project uuid NOT NULL,
    task bigint NOT NULL,
    attempt uuid,
    micros bigint NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    prepaid boolean DEFAULT false NOT NULL,
    CONSTRAINT costs_micros_check CHECK ((micros >= 0))
);
CREATE TABLE public.dependencies (
    task bigint NOT NULL,
    after bigint NOT NULL
);
CREATE TABLE public.events (
    id bigint NOT NULL,
    project uuid NOT NULL,
    at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    type text NOT NULL,
    actor text NOT NULL,
    agent text,
    task text,
    data jsonb NOT NULL
);
ALTER TABLE public.events ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.landings (
    project uuid NOT NULL,
    landing jsonb NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.leases (
    kind text NOT NULL,
    project uuid NOT NULL,
    subject bigint NOT NULL,
    token uuid NOT NULL,
    host text NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    CONSTRAINT leases_kind_check CHECK ((kind = ANY (ARRAY['round'::text, 'review'::text, 'landing'::text])))
);
CREATE TABLE public.logs (
    id bigint NOT NULL,
    task bigint NOT NULL,
    round integer NOT NULL,
    writer uuid NOT NULL,
    part integer NOT NULL,
    text text NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.logs ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.logs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.migrations (
    name text NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.notifications (
    id bigint NOT NULL,
    project uuid NOT NULL,
    url text NOT NULL,
    title text NOT NULL,
    body text NOT NULL,
    tries integer DEFAULT 0 NOT NULL,
    failed boolean DEFAULT false NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.notifications ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.notifications_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.outbox (
    id bigint NOT NULL,
    uid uuid DEFAULT gen_random_uuid() NOT NULL,
    project text NOT NULL,
    kind text NOT NULL,
    agent text,
    module text,
    task text,
    event bigint,
    at timestamp with time zone DEFAULT clock_timestamp() NOT NULL
);
ALTER TABLE public.outbox ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.outbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.projects (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    name text NOT NULL,
    remote text NOT NULL,
    layers jsonb NOT NULL,
    default_branch text,
    paused text,
    gate_faults integer DEFAULT 0 NOT NULL,
    landing_waits text,
    warnings text[] DEFAULT '{}'::text[] NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    aliases text[] DEFAULT '{}'::text[] NOT NULL,
    forge_due timestamp with time zone,
    forge_away_since timestamp with time zone,
    cannot_follow text
);
CREATE TABLE public.pulls (
    task bigint NOT NULL,
    project uuid NOT NULL,
    "position" bigint NOT NULL,
    branch text NOT NULL,
    state text NOT NULL,
    marker uuid NOT NULL,
    number bigint,
    url text,
    also_after bigint[] NOT NULL,
    revision jsonb,
    pushing jsonb,
    inside jsonb,
    merged_head text,
    pushed_at timestamp with time zone,
    fits_base text,
    shown text,
    heard text[] NOT NULL,
    must_change boolean NOT NULL,
    unsettled boolean NOT NULL,
    problem text,
    CONSTRAINT pulls_check CHECK (((number IS NULL) = (url IS NULL))),
    CONSTRAINT pulls_state_check CHECK ((state = ANY (ARRAY['open'::text, 'closed'::text, 'merged'::text])))
);
ALTER TABLE public.pulls ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.pulls_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.requests (
    id bigint NOT NULL,
    project uuid NOT NULL,
    kind text NOT NULL,
    arguments jsonb NOT NULL,
    status text DEFAULT 'pending'::text NOT NULL,
    message text,
    warnings text[] DEFAULT '{}'::text[] NOT NULL,
    commit text,
    at timestamp with time zone DEFAULT now() NOT NULL,
    url text,
    CONSTRAINT requests_kind_check CHECK ((kind = ANY (ARRAY['check'::text, 'sync'::text, 'merge'::text, 'revert'::text]))),
    CONSTRAINT requests_status_check CHECK ((status = ANY (ARRAY['pending'::text, 'done'::text, 'failed'::text])))
);
ALTER TABLE public.requests ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.requests_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.rounds (
    id uuid NOT NULL,
    attempt uuid NOT NULL,
    task bigint NOT NULL,
    number integer NOT NULL,
    host text NOT NULL,
    worktree text NOT NULL,
    started_at timestamp with time zone DEFAULT now() NOT NULL,
    ended_at timestamp with time zone,
    ending text,
    commit text
);
CREATE TABLE public.set_aside (
    id bigint NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    subject text NOT NULL,
    body text NOT NULL,
    reason text NOT NULL
);
ALTER TABLE public.set_aside ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.set_aside_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.sign_ins (
    digest bytea NOT NULL,
    kind text NOT NULL,
    token bigint,
    expires_at timestamp with time zone NOT NULL,
    CONSTRAINT sign_ins_kind_check CHECK ((kind = ANY (ARRAY['code'::text, 'session'::text])))
);
CREATE TABLE public.spending (
    project uuid NOT NULL,
    hour timestamp with time zone NOT NULL,
    micros numeric NOT NULL,
    paid numeric NOT NULL
);
CREATE TABLE public.stories (
    id bigint NOT NULL,
    project uuid NOT NULL,
    key text NOT NULL,
    title text NOT NULL,
    description text NOT NULL,
    ready boolean NOT NULL,
    promoted boolean DEFAULT false NOT NULL,
    source text,
    file_key text
);
ALTER TABLE public.stories ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.stories_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.targets (
    project uuid NOT NULL,
    name text NOT NULL,
    built_on text NOT NULL,
    tip text NOT NULL
);
CREATE TABLE public.tasks (
    id bigint NOT NULL,
    project uuid NOT NULL,
    key text NOT NULL,
    title text NOT NULL,
    description text NOT NULL,
    module text NOT NULL,
    story bigint,
    priority smallint NOT NULL,
    "position" bigint NOT NULL,
    check_command text,
    allow text[] NOT NULL,
    source text,
    file_key text,
    digest text,
    place text DEFAULT ''::text NOT NULL,
    file_description text,
    ready boolean NOT NULL,
    status text DEFAULT 'todo'::text NOT NULL,
    agent text,
    attempt uuid,
    stage text,
    block_origin text,
    block_reason text,
    question boolean DEFAULT false NOT NULL,
    rounds integer DEFAULT 0 NOT NULL,
    corrections integer DEFAULT 0 NOT NULL,
    conflicts integer DEFAULT 0 NOT NULL,
    interruptions integer DEFAULT 0 NOT NULL,
    work_base text,
    work_commit text,
    unsaved_round integer,
    feedback text,
    note text,
    budget_micros bigint,
    landed text,
    left_file boolean DEFAULT false NOT NULL,
    changed_at timestamp with time zone DEFAULT now() NOT NULL,
    published boolean DEFAULT false NOT NULL,
    untold boolean DEFAULT false NOT NULL,
    CONSTRAINT tasks_block_origin_check CHECK ((block_origin = ANY (ARRAY['code'::text, 'model'::text, 'policy'::text, 'infra'::text]))),
    CONSTRAINT tasks_check CHECK (((agent IS NULL) = (attempt IS NULL))),
    CONSTRAINT tasks_check1 CHECK (((status <> 'in_progress'::text) OR (attempt IS NOT NULL))),
    CONSTRAINT tasks_check2 CHECK (((status = ANY (ARRAY['in_progress'::text, 'in_review'::text])) OR (attempt IS NULL))),
    CONSTRAINT tasks_check3 CHECK (((status = 'in_review'::text) = (stage IS NOT NULL))),
    CONSTRAINT tasks_check4 CHECK (((status = 'blocked'::text) = (block_origin IS NOT NULL))),
    CONSTRAINT tasks_check5 CHECK (((status = 'blocked'::text) = (block_reason IS NOT NULL))),
    CONSTRAINT tasks_check6 CHECK (((status = 'done'::text) = (landed IS NOT NULL))),
    CONSTRAINT tasks_check7 CHECK (((work_base IS NULL) = (work_commit IS NULL))),
    CONSTRAINT tasks_check8 CHECK (((status <> ALL (ARRAY['in_review'::text, 'approved'::text])) OR (work_commit IS NOT NULL))),
    CONSTRAINT tasks_stage_check CHECK ((stage = ANY (ARRAY['review'::text, 'queued'::text, 'landing'::text]))),
    CONSTRAINT tasks_status_check CHECK ((status = ANY (ARRAY['todo'::text, 'in_progress'::text, 'in_review'::text, 'approved'::text, 'done'::text, 'blocked'::text, 'cancelled'::text, 'reverted'::text])))
);
ALTER TABLE public.tasks ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.tasks_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.tokens (
    id bigint NOT NULL,
    name text NOT NULL,
    digest bytea NOT NULL,
    read_only boolean NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.tokens ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.tokens_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.verdicts (
    id bigint NOT NULL,
    task bigint NOT NULL,
    round integer NOT NULL,
    commit text NOT NULL,
    passed boolean NOT NULL,
    results jsonb NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.verdicts ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.verdicts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
COPY public.agents (id, project, name, module, ordinal, by_hand, surplus, max_consecutive_blocked, max_gate_corrections, task_budget_micros, state, task, attempt, looking, held_back, reason, paused_until, consecutive_blocked, outage_since, noop_due) FROM stdin;
2	1d515e32-b2a3-455f-ac06-58f5b7891f09	dev-søk	søk	1	f	f	3	2	5000000	idle	\N	\N	f	\N	\N	\N	0	\N	t
3	97ff1431-116b-4a70-a18a-ac4e65ba3be9	dev-main	main	1	f	f	3	3	5000000	idle	\N	\N	f	\N	\N	\N	0	\N	t
1	1d515e32-b2a3-455f-ac06-58f5b7891f09	dev-main	main	1	f	f	3	2	5000000	awaiting_gate	9	d73693a3-d864-4395-b661-0395e2943a40	\N	\N	\N	\N	0	\N	t
\.
COPY public.approvals (id, project, task, commit, status, at) FROM stdin;
1	1d515e32-b2a3-455f-ac06-58f5b7891f09	7	4a04c61d2fe06edd698a23482e21b7ff9b13cc87	waiting	2026-12-26 19:46:41.091805+00
\.
COPY public.attempts (id, task, agent, reserved_micros, partial, paid_micros, paid_partial, started_at, ended_at, outcome, reason, counts) FROM stdin;
ca7b0181-bc7c-4876-9203-ec2a8091e5e5	3	dev-søk	\N	f	5000000	f	2026-12-26 19:46:39.720294+00	2026-12-26 19:46:40.024427+00	blocked	By date, or by score?	f
de7984da-f525-4fcc-87c1-673c76af8ec7	1	dev-main	\N	f	5000000	f	2026-12-26 19:46:39.690382+00	2026-12-26 19:46:40.514216+00	done		f
ba9a7408-3521-40b7-90ff-f63dc5f633a7	2	dev-main	\N	f	5000000	f	2026-12-26 19:46:40.52671+00	2026-12-26 19:46:40.635564+00	blocked	The coder exited with status 1: Stuck.	t
37c814aa-1443-4c7a-b5bf-92934e4b2f00	7	dev-main	\N	f	5000000	f	2026-12-26 19:46:40.889911+00	2026-12-26 19:46:41.091805+00	approved		f
cb090166-9aca-43ae-943d-c6aaa4cbea3c	8	dev-main	\N	f	5000000	f	2026-12-26 19:46:41.206767+00	2026-12-26 19:46:41.724192+00	approved		f
d73693a3-d864-4395-b661-0395e2943a40	9	dev-main	\N	f	5000000	f	2026-12-26 19:46:42.122313+00	\N	\N	\N	\N
\.
COPY public.baselines (project, key, value, at) FROM stdin;
1d515e32-b2a3-455f-ac06-58f5b7891f09	619cc188b92dc9dd2bec95a8d8f93225be5ea19a-16af15615b86fd43	\\x7b22636f6d6d616e64223a227368202f7372762f6e696768742f73686f702f636f6e74726f6c2f636865636b222c22737461747573223a302c226f7574707574223a22222c227465737473223a6e756c6c2c227365745f7570223a747275652c2273746f726564223a747275652c2274696d656f7574223a3930302e307d	2026-12-26 19:46:40.395879+00
1d515e32-b2a3-455f-ac06-58f5b7891f09	e8ecf5339ad0f903aa379ce0248957128a34928b-16af15615b86fd43	\\x7b22636f6d6d616e64223a227368202f7372762f6e696768742f73686f702f636f6e74726f6c2f636865636b222c22737461747573223a302c226f7574707574223a22222c227465737473223a6e756c6c2c227365745f7570223a747275652c2273746f726564223a747275652c2274696d656f7574223a3930302e307d	2026-12-26 19:46:40.39918+00
1d515e32-b2a3-455f-ac06-58f5b7891f09	9683c2d39154cf20d2dcf26501d9d135cf2f86ef-16af15615b86fd43	\\x7b22636f6d6d616e64223a227368202f7372762f6e696768742f73686f702f636f6e74726f6c2f636865636b222c22737461747573223a302c226f7574707574223a22222c227465737473223a6e756c6c2c227365745f7570223a747275652c2273746f726564223a747275652c2274696d656f7574223a3930302e307d	2026-12-26 19:46:41.088059+00
97ff1431-116b-4a70-a18a-ac4e65ba3be9	619cc188b92dc9dd2bec95a8d8f93225be5ea19a-7b5866975df13bd4	\\x7b22636f6d6d616e64223a227368202f7372762f6e696768742f7465616d2f636f6e74726f6c2f636865636b222c22737461747573223a302c226f7574707574223a22222c227465737473223a6e756c6c2c227365745f7570223a747275652c2273746f726564223a747275652c2274696d656f7574223a3930302e307d	2026-12-26 19:46:41.561154+00
97ff1431-116b-4a70-a18a-ac4e65ba3be9	f298c7c0846b56e26aba8493b861bf8b0880efa9-7b5866975df13bd4	\\x7b22636f6d6d616e64223a227368202f7372762f6e696768742f7465616d2f636f6e74726f6c2f636865636b222c22737461747573223a302c226f7574707574223a22222c227465737473223a6e756c6c2c227365745f7570223a747275652c2273746f726564223a747275652c2274696d656f7574223a3930302e307d	2026-12-26 19:46:41.563296+00
\.
COPY public.bundles (project, commit, prerequisite, data, patch) FROM stdin;
1d515e32-b2a3-455f-ac06-58f5b7891f09	6e7c6c299fedb6e2e2a130f40e232aac121fcf91	e5eabae94858bdc95995501dfe189cb58b4043e4	\\x23207632206769742062756e646c650a2d653565616261653934383538626463393539393535303164666531383963623538623430343365340a3665376336633239396665646236653265326131333066343065323332616163313231666366393120484541440a0a5041434b00000002000000049310789c958b416a03310c00ef7e85ee65c15ecbb6544ae91b72c9596bc9a4641317c74bbedf405fd0390d03338719b05489b9d4d832f98425e75848d55a304fc8bc664c822aee4786dd275832d9c41829d1a69513734a3e68b3405cb757448fd1d0c9312f7dc059aed68e1d3e9e7ff2b5f72afba53fe62784c21403466678f32f5cedb7dbf79cf6cfcd9dfbb8c2a34393e1dca91f777d0726b2b6155a4849176c54162ab12d2bada26b4cda08dd2f5bfd4c68af06789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445141625171aa5e52620ac3b3b98f666fba78cdd9bb5b735d79d48d434f7a8227a2282aa92861b87147e9a2b2fafe96ec396b452bb8a2f72cfd55f40f00a0fc2f4c30789c03000000000136789c2b482c2a4ee5020008800226d8edbf908667d282b707915ed122f7abfbaa6bb5	\\x64696666202d2d67697420612f70617273652e62616420622f70617273652e6261640a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e653639646532390a64696666202d2d67697420612f70617273652e74787420622f70617273652e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e643864633232640a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f70617273652e7478740a4040202d302c30202b312040400a2b70617273650a
1d515e32-b2a3-455f-ac06-58f5b7891f09	d880fc4eefa6110c057ea9b7b18d23593165b56e	e5eabae94858bdc95995501dfe189cb58b4043e4	\\x23207632206769742062756e646c650a2d653565616261653934383538626463393539393535303164666531383963623538623430343365340a6438383066633465656661363131306330353765613962376231386432333539333136356235366520484541440a0a5041434b00000002000000039310789c958f416a03310c45f73e85f665c0b2adb1554ac819bac9da96651232898be3a1d7ef404f90bf7a3c788b3f872a4459c9258948ad04aa5ebcafea9d544fc4e85cc120b65a343f79e8738292e6929543a254aa30311359ac4d31b19443061bbc0693f779ed032ef9ae6ddfe0ebf71fce5b97bc5dfb6b9e0023278fc133c3873d66a43f1eb739f5cdcc5cfab8c3ab43cbc398efbe3feb27b4e349d46417cb6e5d8296b2a4b5f1926245aa64d72268fe0033c44c1ca904789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445151625eb65e494509836de7aeb696fe08c90659d725bb4eaf56563216280400d5291baa35789c2b4acccbe6020005ed01b7ef4eaf7ab98d0abda46c337d82a437e215a355f5	\\x64696666202d2d67697420612f72616e6b2e74787420622f72616e6b2e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e336438396261380a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f72616e6b2e7478740a4040202d302c30202b312040400a2b72616e6b0a
1d515e32-b2a3-455f-ac06-58f5b7891f09	51d7ec0116ce2144c73b23df90318daa8e039b9d	e5eabae94858bdc95995501dfe189cb58b4043e4	\\x23207632206769742062756e646c650a2d653565616261653934383538626463393539393535303164666531383963623538623430343365340a3531643765633031313663653231343463373362323364663930333138646161386530333962396420484541440a0a5041434b00000002000000039310789c958b416a03310c00ef7e85ee6541b6a5ac554ac81b7ac959b66512b2898be3a5df6fa02fc89c868199c30c2c59691ca368c5261855e32ac53050125e7d481a4942caee47873d26189b6635a1c429d7222cc28cbe36f3494a7e45428a464ef779e903ce7ab3b66ff0f5fb2fa7ad17dd2efd398fe05749d11321c207be70a5dfefd739edcdcd9dfbb8c1b343d3e1dc77df1ff513c2c15a38202dd5d7b290a6b6e49875e195835acb1c7c737f56bf4cc2aa04789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445141625171aa5e494509c38d3b4a1795d5f7b764cf592b5ac115bd67e9afa27f0000dc1e8536789c2b482c2a4ee502000880022646cf830e12c23c42cb8e86375e4283db81f50880	\\x64696666202d2d67697420612f70617273652e74787420622f70617273652e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e643864633232640a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f70617273652e7478740a4040202d302c30202b312040400a2b70617273650a
1d515e32-b2a3-455f-ac06-58f5b7891f09	ed93cb46c895b379fd2ca839f2dd72776a6be0d6	e5eabae94858bdc95995501dfe189cb58b4043e4	\\x23207632206769742062756e646c650a2d653565616261653934383538626463393539393535303164666531383963623538623430343365340a6564393363623436633839356233373966643263613833396632646437323737366136626530643620484541440a0a5041434b0000000200000003940f789c958c4d0ac2301484f739c5db8b903409cd13118fe04270fd9a4ea9f4279aa688b757d10b38abe163be29192004c4ce5bcbd2ea8eb515b13547e8ca05f6b5a98258c75568d44d32e642f09046c02ef8d0b4913db3f7dab41d4ce0d8bca1d3cec229594b9f325d6440b78eb47f7ccb714c51c63e2de540a6e6608d735ad346bfa3629aa66b29f8535327c90ba8f4a0fb8afca4344728f5fbd89e65197674fb6cd40b1a4b4ae4aa04789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445141625171aa5e494509c38d3b4a1795d5f7b764cf592b5ac115bd67e9afa27f0000dc1e8536789c2b482c2a4ee502000880022690afda8e8ff0f281c5b7013a5a46dbaeea7b595c	\N
1d515e32-b2a3-455f-ac06-58f5b7891f09	d7558d3c28a1523e774678b445d0f58ae2799c4d	ed93cb46c895b379fd2ca839f2dd72776a6be0d6	\\x23207632206769742062756e646c650a2d656439336362343663383935623337396664326361383339663264643732373736613662653064360a6437353538643363323861313532336537373436373862343435643066353861653237393963346420484541440a0a5041434b00000002000000039310789c958f316e032110007b5e416f9dc4b1b0b05614e50d6e5c2fec225b3e9b0873f2f763292ff054d34c3173a85a55819650317090c2ad645e1b475010ef945a2d84b9ba627e79e8635a15825a02d64cb140a226be72066a5e24f99490b1a81334bccf4b1ff6cc376dfb66bf5efff2b3f5cadba53fe7b75d1365584370ce1edc1b53fbfd7e9d533fccccb98f9b7d76db781873eafb438e36e6f7902a2f8cea9650302e44312f953d3420f1989cf903f1f84e21af06789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445172627246aa5e49450943c6a74f6679e79e996fac668c9e6b95bee195f2cdad5045058945c5104537ee285d5456dfdf923d67ad680557f49ea5bf8afe01006b0b2e4235789ccb48cc49e3020005ab01a6fb66109aab6b6df36b5c57fd808015de8e18c155	\\x64696666202d2d67697420612f63616368652e74787420622f63616368652e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e363866326632330a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f63616368652e7478740a4040202d302c30202b312040400a2b68616c660a
1d515e32-b2a3-455f-ac06-58f5b7891f09	4a04c61d2fe06edd698a23482e21b7ff9b13cc87	ed93cb46c895b379fd2ca839f2dd72776a6be0d6	\\x23207632206769742062756e646c650a2d656439336362343663383935623337396664326361383339663264643732373736613662653064360a3461303463363164326665303665646436393861323334383265323162376666396231336363383720484541440a0a5041434b00000002000000039310789c958b3b6e03310c057b9d827db000f5594a0c02c36748e35a1245d8f0da0a642d72fd2c9013f8353353bc395a03a6e4ab13cf760d551d8a9303b4a21516ebd723345153f393477b4e68c2be964035f15a7c64155773f2ac4e24ba182953692864f23eaf7dc025df9bee1b7cfdfecb79eb356fd7fe9a27b09193b72120c2071e33b53f1eb739db9b3773e9e30eaf0e9a8731df7d7fca2758d11a520b4be45296a0820b279b178d2815092950307fb5fc4cd2a007789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445141625171aa5e494509c38d3b4a1795d5f7b764cf592b5ac115bd67e9afa27f504545a97989b910554bdeccf8f4a8e1abd1efb260f3db1c657b7345227200a6a82ed337789c2b4acd4bcc4de502000b480283db91c5247885b8bac88409040459b4724a57a251	\\x64696666202d2d67697420612f72656e616d652e74787420622f72656e616d652e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e613465633938660a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f72656e616d652e7478740a4040202d302c30202b312040400a2b72656e616d650a
97ff1431-116b-4a70-a18a-ac4e65ba3be9	a3d5db32f02b76d5bc00c9512d822a167cbaae6e	4dafbcd2b5f89c90de6f2880fbbcdc51d53ec7d8	\\x23207632206769742062756e646c650a2d346461666263643262356638396339306465366632383830666262636463353164353365633764380a6133643564623332663032623736643562633030633935313264383232613136376362616165366520484541440a0a5041434b00000002000000039310789c958b416ac4300c45f73e85f725203bb62395527a866e662d59325326332e1e875ebf819ea07ff578bc3f87996f91b06e153015c9c56261614cb40a96200d0510c11a93fbe6618fe9937293aa517243aa046aa5c5b36972da9a83e6d5eaa6e8f898d73efc856fd68eddbffdfcc1c7de2befd7fe9cef3e6c846b4809827f8173aef6fbfd6b4efbe7cd5dfab8f967f78d87739ffd78e8ab674a1b87048b959596a4000b250e8b02959c4d394874bf588a4d51aa04789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a32144517e5a5a6a915e494509838e83ca2fef15bb7e98ee9c3b2df5d6947541a2c50900fd7f1de236789ccb4f4b4b2de202000853021d22e5d5167732bfdbe5cf7b1b162f851923760f74	\\x64696666202d2d67697420612f6f666665722e74787420622f6f666665722e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e326334303234660a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f6f666665722e7478740a4040202d302c30202b312040400a2b6f666665720a
97ff1431-116b-4a70-a18a-ac4e65ba3be9	523fa7a712477ee6ee3ee5e10541597c4851b3fa	4dafbcd2b5f89c90de6f2880fbbcdc51d53ec7d8	\\x23207632206769742062756e646c650a2d346461666263643262356638396339306465366632383830666262636463353164353365633764380a3532336661376137313234373765653665653365653565313035343135393763343835316233666120484541440a0a5041434b0000000200000003980e789c958b410ac2301045f73945f6222469924e44c48547105c4f92192a6d8da4295edf82bd807ff579bcd72a91641320f54981f5d179321e23820d5d04af234354008a18837863a557933623c7944d740c210595c9b3d91c8e1b4d4e67d751ea33085cdb50aa7ce048bc4ef2fcf99deb54124e4359da45ea3e40a7ad555a1ed43691ca3c3f5ba33f33712bb230531562ef8e775cc6d30ebf8c8047c8aa04789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a32144517e5a5a6a915e494509838e83ca2fef15bb7e98ee9c3b2df5d6947541a2c50900fd7f1de236789ccb4f4b4b2de202000853021dd0fdd3c6c2af0ff451e10380afa3eb9bebff0b58	\\x64696666202d2d67697420612f6f666665722e74787420622f6f666665722e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e326334303234660a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f6f666665722e7478740a4040202d302c30202b312040400a2b6f666665720a
1d515e32-b2a3-455f-ac06-58f5b7891f09	01dd7a6ff2d2c9967400a79e7301c252082f5538	ed93cb46c895b379fd2ca839f2dd72776a6be0d6	\\x23207632206769742062756e646c650a2d656439336362343663383935623337396664326361383339663264643732373736613662653064360a3031646437613666663264326339393637343030613739653733303163323532303832663535333820484541440a0a5041434b00000002000000039310789c958fbb6a033110007b7dc5f6e140a7d7ae4230fe8634ae572b2d363e5b41d691dfcf41bec0534d33c5ccd11aac253aa752a4c46a435057ada652487495e450497d2422313f3cda7342abd94b094928c7e2316b75c2e4f311567488895369b626c3fbbcf60117be37dd37f8fafd97f3d685b76b7fcd13ac98c9af2158071ff6c0487f3c6e73b6373373e9e30eaf0ecac398efbe3feb27e4848cd1d9053de31248d3422584853c1dc70d7daed6fc01251b4c54ae06789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445141625171aa5e494509c38d3b4a1795d5f7b764cf592b5ac115bd67e9afa27f5045c5f945256035ff734adf5a2e64b6dbfcb4394feaafd31a59ffe66a003b3a2d0a35789c2bce2f2ae10200064801d3d0abe77b5124d4c974986779075c4b110e7d43dc	\\x64696666202d2d67697420612f736f72742e74787420622f736f72742e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e666636633735650a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f736f72742e7478740a4040202d302c30202b312040400a2b736f72740a
\.
COPY public.costs (id, project, task, attempt, micros, at, prepaid) FROM stdin;
988efb78-8d8d-4f87-873f-282ad235df84	1d515e32-b2a3-455f-ac06-58f5b7891f09	1	de7984da-f525-4fcc-87c1-673c76af8ec7	120000	2026-12-26 19:46:39.98454+00	f
26ef2604-d1dc-4a8f-b3ba-5752aefb521f	1d515e32-b2a3-455f-ac06-58f5b7891f09	1	de7984da-f525-4fcc-87c1-673c76af8ec7	120000	2026-12-26 19:46:40.296063+00	f
\.
COPY public.dependencies (task, after) FROM stdin;
2	1
4	2
\.
COPY public.events (id, project, at, type, actor, agent, task, data) FROM stdin;
1	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:39.635266+00	task.created	user	\N	parse	{"by": "owner", "message": "Parse the query once"}
2	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:39.635426+00	task.created	user	\N	cache	{"by": "owner", "message": "Cache the parsed query"}
3	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:39.635441+00	task.created	user	\N	rank	{"by": "owner", "message": "Rank the results"}
4	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:39.635453+00	task.created	user	\N	describe	{"by": "owner", "message": "Describe the cache"}
5	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:39.635464+00	task.created	user	\N	colour	{"by": "owner", "message": "Search by colour"}
6	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:39.63547+00	task.created	user	\N	export	{"by": "owner", "message": "Export a page"}
7	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:39.667302+00	task.cancelled	user	\N	colour	{"by": "owner", "message": "Cancelled."}
8	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:39.681034+00	project.activated	user	\N	\N	{"by": "owner", "message": "Activated."}
9	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:39.681061+00	dev.started	user	dev-main	\N	{"by": "owner", "message": "Works on the module main."}
10	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:39.681071+00	dev.started	user	dev-søk	\N	{"by": "owner", "message": "Works on the module søk."}
11	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:39.714618+00	task.claimed	engine	dev-main	parse	{"message": "Claimed by dev-main."}
12	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:39.714898+00	dev.working	engine	dev-main	parse	{"round": 1, "message": "Round 1 began."}
13	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:39.739205+00	task.claimed	engine	dev-søk	rank	{"message": "Claimed by dev-søk."}
14	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:39.739299+00	dev.working	engine	dev-søk	rank	{"round": 1, "message": "Round 1 began."}
15	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:40.015375+00	pr.opened	engine	dev-main	parse	{"round": 1, "commit": "6e7c6c299fedb6e2e2a130f40e232aac121fcf91", "message": "Round 1 is submitted."}
16	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:40.015423+00	dev.awaiting_gate	engine	dev-main	parse	{"round": 1, "commit": "6e7c6c299fedb6e2e2a130f40e232aac121fcf91", "message": "Waiting for the gates."}
17	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:40.033379+00	task.blocked	engine	dev-søk	rank	{"origin": "model", "reason": "By date, or by score?", "message": "By date, or by score?"}
18	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:40.033413+00	task.question	engine	dev-søk	rank	{"message": "By date, or by score?", "question": "By date, or by score?"}
19	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:40.033426+00	dev.blocked	engine	dev-søk	rank	{"counts": false, "reason": "By date, or by score?", "message": "By date, or by score?", "consecutive_blocked": 0}
20	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:40.044254+00	dev.idle	engine	dev-søk	\N	{"message": "Nothing to claim.", "held_back": null}
21	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:40.185348+00	pr.gate_changed	gates	dev-main	parse	{"round": 1, "commit": "6e7c6c299fedb6e2e2a130f40e232aac121fcf91", "result": "changes_requested", "message": "qa: `sh /srv/night/shop/control/check` failed\\n- `sh /srv/night/shop/control/check` exited with status 1:\\nFAILED: parse.bad exists"}
22	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:40.196903+00	dev.working	engine	dev-main	parse	{"round": 2, "message": "Round 2 began."}
23	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:40.298173+00	pr.opened	engine	dev-main	parse	{"round": 2, "commit": "51d7ec0116ce2144c73b23df90318daa8e039b9d", "message": "Round 2 is submitted."}
24	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:40.298198+00	dev.awaiting_gate	engine	dev-main	parse	{"round": 2, "commit": "51d7ec0116ce2144c73b23df90318daa8e039b9d", "message": "Waiting for the gates."}
25	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:40.408182+00	pr.gate_changed	gates	dev-main	parse	{"round": 2, "commit": "51d7ec0116ce2144c73b23df90318daa8e039b9d", "result": "approved", "message": "The gates passed."}
26	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:40.522481+00	task.done	gates	dev-main	parse	{"commit": "ed93cb46c895b379fd2ca839f2dd72776a6be0d6", "message": "Landed as ed93cb46c8."}
27	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:40.531889+00	task.claimed	engine	dev-main	cache	{"message": "Claimed by dev-main."}
28	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:40.531971+00	dev.working	engine	dev-main	cache	{"round": 1, "message": "Round 1 began."}
29	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:40.645219+00	task.blocked	engine	dev-main	cache	{"origin": "code", "reason": "The coder exited with status 1: Stuck.", "message": "The coder exited with status 1: Stuck."}
30	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:40.645315+00	dev.blocked	engine	dev-main	cache	{"counts": true, "reason": "The coder exited with status 1: Stuck.", "message": "The coder exited with status 1: Stuck.", "consecutive_blocked": 1}
31	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:40.656495+00	dev.idle	engine	dev-main	\N	{"message": "Nothing to claim.", "held_back": null}
32	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:40.870268+00	project.configured	user	\N	\N	{"by": "owner", "message": "Set autonomy.", "settings": ["autonomy"]}
33	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:40.88524+00	task.created	user	\N	rename	{"by": "owner", "message": "Do rename"}
34	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:40.898986+00	task.claimed	engine	dev-main	rename	{"message": "Claimed by dev-main."}
35	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:40.899275+00	dev.working	engine	dev-main	rename	{"round": 1, "message": "Round 1 began."}
36	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:41.011922+00	pr.opened	engine	dev-main	rename	{"round": 1, "commit": "4a04c61d2fe06edd698a23482e21b7ff9b13cc87", "message": "Round 1 is submitted."}
37	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:41.011968+00	dev.awaiting_gate	engine	dev-main	rename	{"round": 1, "commit": "4a04c61d2fe06edd698a23482e21b7ff9b13cc87", "message": "Waiting for the gates."}
38	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:41.098544+00	pr.gate_changed	gates	dev-main	rename	{"round": 1, "commit": "4a04c61d2fe06edd698a23482e21b7ff9b13cc87", "result": "approved", "message": "The gates passed."}
39	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:41.098578+00	approval.requested	gates	dev-main	rename	{"commit": "4a04c61d2fe06edd698a23482e21b7ff9b13cc87", "message": "It waits for approval."}
40	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:41.107881+00	dev.idle	engine	dev-main	\N	{"message": "Nothing to claim.", "held_back": null}
41	97ff1431-116b-4a70-a18a-ac4e65ba3be9	2026-12-26 19:46:41.194291+00	task.created	user	\N	offer	{"by": "owner", "message": "Do offer"}
42	97ff1431-116b-4a70-a18a-ac4e65ba3be9	2026-12-26 19:46:41.202204+00	project.activated	user	\N	\N	{"by": "owner", "message": "Activated."}
43	97ff1431-116b-4a70-a18a-ac4e65ba3be9	2026-12-26 19:46:41.20223+00	dev.started	user	dev-main	\N	{"by": "owner", "message": "Works on the module main."}
44	97ff1431-116b-4a70-a18a-ac4e65ba3be9	2026-12-26 19:46:41.210974+00	task.claimed	engine	dev-main	offer	{"message": "Claimed by dev-main."}
45	97ff1431-116b-4a70-a18a-ac4e65ba3be9	2026-12-26 19:46:41.21112+00	dev.working	engine	dev-main	offer	{"round": 1, "message": "Round 1 began."}
46	97ff1431-116b-4a70-a18a-ac4e65ba3be9	2026-12-26 19:46:41.456562+00	pr.opened	engine	dev-main	offer	{"round": 1, "commit": "a3d5db32f02b76d5bc00c9512d822a167cbaae6e", "message": "Round 1 is submitted."}
52	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:42.118177+00	task.created	user	\N	sort	{"by": "owner", "message": "Do sort"}
47	97ff1431-116b-4a70-a18a-ac4e65ba3be9	2026-12-26 19:46:41.456633+00	dev.awaiting_gate	engine	dev-main	offer	{"round": 1, "commit": "a3d5db32f02b76d5bc00c9512d822a167cbaae6e", "message": "Waiting for the gates."}
50	97ff1431-116b-4a70-a18a-ac4e65ba3be9	2026-12-26 19:46:41.736375+00	dev.idle	engine	dev-main	\N	{"message": "Nothing to claim.", "held_back": null}
53	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:42.124875+00	task.claimed	engine	dev-main	sort	{"message": "Claimed by dev-main."}
54	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:42.12496+00	dev.working	engine	dev-main	sort	{"round": 1, "message": "Round 1 began."}
55	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:42.200247+00	pr.opened	engine	dev-main	sort	{"round": 1, "commit": "01dd7a6ff2d2c9967400a79e7301c252082f5538", "message": "Round 1 is submitted."}
56	1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:46:42.200288+00	dev.awaiting_gate	engine	dev-main	sort	{"round": 1, "commit": "01dd7a6ff2d2c9967400a79e7301c252082f5538", "message": "Waiting for the gates."}
48	97ff1431-116b-4a70-a18a-ac4e65ba3be9	2026-12-26 19:46:41.568439+00	pr.gate_changed	gates	dev-main	offer	{"round": 1, "commit": "a3d5db32f02b76d5bc00c9512d822a167cbaae6e", "result": "approved", "message": "The gates passed."}
49	97ff1431-116b-4a70-a18a-ac4e65ba3be9	2026-12-26 19:46:41.728531+00	pr.pushed	gates	\N	offer	{"branch": "wakeful/task/offer", "commit": "523fa7a712477ee6ee3ee5e10541597c4851b3fa", "message": "Pushed to wakeful/task/offer."}
51	97ff1431-116b-4a70-a18a-ac4e65ba3be9	2026-12-26 19:46:41.787282+00	pr.published	gates	\N	offer	{"url": "http://forge.example/owner/project-1000/pull/1", "branch": "wakeful/task/offer", "number": 1, "message": "http://forge.example/owner/project-1000/pull/1"}
\.
COPY public.landings (project, landing, at) FROM stdin;
\.
COPY public.leases (kind, project, subject, token, host, expires_at) FROM stdin;
\.
COPY public.logs (id, task, round, writer, part, text, at) FROM stdin;
1	1	1	988efb78-8d8d-4f87-873f-282ad235df84	0	Parsed.\n	2026-12-26 19:46:39.98454+00
2	1	1	bb192221-854d-4a5e-a1d0-2580c6450bbc	0	$ sh /srv/night/shop/control/check\nFAILED: parse.bad exists\n	2026-12-26 19:46:40.174309+00
3	1	2	26ef2604-d1dc-4a8f-b3ba-5752aefb521f	0	Parsed.\n	2026-12-26 19:46:40.296063+00
4	1	2	eb7c177d-33ba-4150-9e91-db5a8ac9d53b	0	$ sh /srv/night/shop/control/check\nTesting the target, to compare.\n	2026-12-26 19:46:40.402993+00
5	2	1	58a4deea-a6e0-4b65-9958-ca23f39d2670	0	Stuck.\n	2026-12-26 19:46:40.635564+00
6	7	1	ddabc39f-faea-49a5-ba06-50ec970101c1	0	$ sh /srv/night/shop/control/check\n	2026-12-26 19:46:41.091805+00
7	8	1	94b7fa9b-fffd-4eff-90da-da850c234d3d	0	$ sh /srv/night/team/control/check\nTesting the target, to compare.\n	2026-12-26 19:46:41.566232+00
\.
COPY public.migrations (name, at) FROM stdin;
0001_initial.sql	2026-12-26 19:46:38.423661+00
0002_forges.sql	2026-12-26 19:46:38.423661+00
0003_tokens.sql	2026-12-26 19:46:38.423661+00
0004_spending.sql	2026-12-26 19:46:38.423661+00
0005_outbox_age.sql	2026-12-26 19:46:38.423661+00
0006_cannot_follow.sql	2026-12-26 19:46:38.423661+00
\.
COPY public.notifications (id, project, url, title, body, tries, failed, due_at) FROM stdin;
\.
COPY public.outbox (id, uid, project, kind, agent, module, task, event, at) FROM stdin;
\.
COPY public.projects (id, name, remote, layers, default_branch, paused, gate_faults, landing_waits, warnings, created_at, aliases, forge_due, forge_away_since, cannot_follow) FROM stdin;
1d515e32-b2a3-455f-ac06-58f5b7891f09	a-repository	/srv/night/shop/a repository	{"file": {}, "patched": {"test": "sh /srv/night/shop/control/check", "setup": "none", "sandbox": "off", "autonomy": "manual", "coder_command": "sh /srv/night/shop/control/coder"}, "activation": {"max_gate_corrections": 2}, "remembered": {}}	\N	\N	0	\N	{}	2026-12-26 19:46:39.307136+00	{}	\N	\N	\N
97ff1431-116b-4a70-a18a-ac4e65ba3be9	project-1000	http://forge.example/owner/project-1000.git	{"file": {}, "patched": {"test": "sh /srv/night/team/control/check", "forge": "github", "setup": "none", "deliver": "pr", "sandbox": "off", "forge_url": "http://forge.example", "coder_command": "sh /srv/night/team/control/coder"}, "activation": {}, "remembered": {}}	\N	\N	0	\N	{}	2026-12-26 19:46:41.177656+00	{}	2026-12-26 20:46:41.385629+00	\N	\N
\.
COPY public.pulls (task, project, "position", branch, state, marker, number, url, also_after, revision, pushing, inside, merged_head, pushed_at, fits_base, shown, heard, must_change, unsettled, problem) FROM stdin;
8	97ff1431-116b-4a70-a18a-ac4e65ba3be9	1	wakeful/task/offer	open	3ad36a36-ca29-400a-ad0d-665e2e92d372	1	http://forge.example/owner/project-1000/pull/1	{}	{"had": null, "head": "523fa7a712477ee6ee3ee5e10541597c4851b3fa", "empty": false, "round": 1, "by_hand": false, "footing": {"holds": {}, "commit": "4dafbcd2b5f89c90de6f2880fbbcdc51d53ec7d8", "parent": null}, "results": [{"gate": "qa", "notes": ["The change adds no test."], "passed": true, "figures": {"new_tests_fail_without_change": null}, "summary": "`sh /srv/night/team/control/check` exited with status 0, without per-test results", "findings": []}, {"gate": "secops", "notes": [], "passed": true, "figures": {"files": 1, "findings": 0}, "summary": "detect-secrets: nothing found", "findings": []}]}	\N	\N	\N	2026-12-26 19:46:41.724192+00	4dafbcd2b5f89c90de6f2880fbbcdc51d53ec7d8	b23f5db5333a89d56564b7e50ade06d383c5a920fda1e96a0ce9d11415ecb25e	{}	f	f	\N
\.
COPY public.requests (id, project, kind, arguments, status, message, warnings, commit, at, url) FROM stdin;
\.
COPY public.rounds (id, attempt, task, number, host, worktree, started_at, ended_at, ending, commit) FROM stdin;
988efb78-8d8d-4f87-873f-282ad235df84	de7984da-f525-4fcc-87c1-673c76af8ec7	1	1	a-host/f8a9f8a0	/srv/night/stack/host-one/1d515e32-b2a3-455f-ac06-58f5b7891f09/worktrees/parse-de7984da/tree	2026-12-26 19:46:39.690382+00	2026-12-26 19:46:39.98454+00	finished	6e7c6c299fedb6e2e2a130f40e232aac121fcf91
fc337e80-0926-4ebb-86f9-87d15d506bc1	ca7b0181-bc7c-4876-9203-ec2a8091e5e5	3	1	a-host/f8a9f8a0	/srv/night/stack/host-one/1d515e32-b2a3-455f-ac06-58f5b7891f09/worktrees/rank-ca7b0181/tree	2026-12-26 19:46:39.720294+00	2026-12-26 19:46:40.024427+00	asked	d880fc4eefa6110c057ea9b7b18d23593165b56e
26ef2604-d1dc-4a8f-b3ba-5752aefb521f	de7984da-f525-4fcc-87c1-673c76af8ec7	1	2	a-host/f8a9f8a0	/srv/night/stack/host-one/1d515e32-b2a3-455f-ac06-58f5b7891f09/worktrees/parse-de7984da/tree	2026-12-26 19:46:40.190672+00	2026-12-26 19:46:40.296063+00	finished	51d7ec0116ce2144c73b23df90318daa8e039b9d
58a4deea-a6e0-4b65-9958-ca23f39d2670	ba9a7408-3521-40b7-90ff-f63dc5f633a7	2	1	a-host/f8a9f8a0	/srv/night/stack/host-one/1d515e32-b2a3-455f-ac06-58f5b7891f09/worktrees/cache-ba9a7408/tree	2026-12-26 19:46:40.52671+00	2026-12-26 19:46:40.635564+00	gave_up	d7558d3c28a1523e774678b445d0f58ae2799c4d
1dfc48e4-79bb-4fd0-981a-f70dc0606464	37c814aa-1443-4c7a-b5bf-92934e4b2f00	7	1	a-host/f8a9f8a0	/srv/night/stack/host-one/1d515e32-b2a3-455f-ac06-58f5b7891f09/worktrees/rename-37c814aa/tree	2026-12-26 19:46:40.889911+00	2026-12-26 19:46:41.006579+00	finished	4a04c61d2fe06edd698a23482e21b7ff9b13cc87
a947a140-e639-4d00-94a1-d09655eda1b2	cb090166-9aca-43ae-943d-c6aaa4cbea3c	8	1	a-host/f8a9f8a0	/srv/night/stack/host-one/97ff1431-116b-4a70-a18a-ac4e65ba3be9/worktrees/offer-cb090166/tree	2026-12-26 19:46:41.206767+00	2026-12-26 19:46:41.454402+00	finished	a3d5db32f02b76d5bc00c9512d822a167cbaae6e
967a7520-73a7-48f6-8b44-838522e739d0	d73693a3-d864-4395-b661-0395e2943a40	9	1	a-host/f8a9f8a0	/srv/night/stack/host-one/1d515e32-b2a3-455f-ac06-58f5b7891f09/worktrees/sort-d73693a3/tree	2026-12-26 19:46:42.122313+00	2026-12-26 19:46:42.198151+00	finished	01dd7a6ff2d2c9967400a79e7301c252082f5538
\.
COPY public.set_aside (id, at, subject, body, reason) FROM stdin;
\.
COPY public.sign_ins (digest, kind, token, expires_at) FROM stdin;
\.
COPY public.spending (project, hour, micros, paid) FROM stdin;
1d515e32-b2a3-455f-ac06-58f5b7891f09	2026-12-26 19:00:00+00	240000	240000
\.
COPY public.stories (id, project, key, title, description, ready, promoted, source, file_key) FROM stdin;
1	1d515e32-b2a3-455f-ac06-58f5b7891f09	faster-search	Faster search		t	f	TODO.md	faster-search
2	1d515e32-b2a3-455f-ac06-58f5b7891f09	export-to-pdf	Export to PDF		f	f	TODO.md	export-to-pdf
\.
COPY public.targets (project, name, built_on, tip) FROM stdin;
1d515e32-b2a3-455f-ac06-58f5b7891f09	wakeful/integration	e5eabae94858bdc95995501dfe189cb58b4043e4	ed93cb46c895b379fd2ca839f2dd72776a6be0d6
\.
COPY public.tasks (id, project, key, title, description, module, story, priority, "position", check_command, allow, source, file_key, digest, place, file_description, ready, status, agent, attempt, stage, block_origin, block_reason, question, rounds, corrections, conflicts, interruptions, work_base, work_commit, unsaved_round, feedback, note, budget_micros, landed, left_file, changed_at, published, untold) FROM stdin;
4	1d515e32-b2a3-455f-ac06-58f5b7891f09	describe	Describe the cache		main	1	2	3	\N	{}	TODO.md	describe	d6f94b7a650b177842ae4a53744eb7e1	e3b0c442/abeb66bf	\N	f	todo	\N	\N	\N	\N	\N	f	0	0	0	0	\N	\N	\N	\N	\N	\N	\N	f	2026-12-26 19:46:39.609993+00	f	f
6	1d515e32-b2a3-455f-ac06-58f5b7891f09	export	Export a page		main	2	2	5	\N	{}	TODO.md	export	16d198c68f8e36adb3ae515893c83f45	e3b0c442/28c50a3f	\N	f	todo	\N	\N	\N	\N	\N	f	0	0	0	0	\N	\N	\N	\N	\N	\N	\N	f	2026-12-26 19:46:39.609993+00	f	f
5	1d515e32-b2a3-455f-ac06-58f5b7891f09	colour	Search by colour		main	1	2	4	\N	{}	TODO.md	colour	8689cecf62f2e56f4f5e40eef7ca981b	e3b0c442/abeb66bf	\N	t	cancelled	\N	\N	\N	\N	\N	f	0	0	0	0	\N	\N	\N	\N	\N	\N	\N	f	2026-12-26 19:46:39.655595+00	f	f
3	1d515e32-b2a3-455f-ac06-58f5b7891f09	rank	Rank the results		søk	1	1	2	\N	{}	TODO.md	rank	423957fe6a64cc84b6cd243867900408	e3b0c442/abeb66bf	\N	t	blocked	\N	\N	\N	model	By date, or by score?	t	1	0	0	0	e5eabae94858bdc95995501dfe189cb58b4043e4	d880fc4eefa6110c057ea9b7b18d23593165b56e	\N	\N	\N	\N	\N	f	2026-12-26 19:46:40.024427+00	f	f
7	1d515e32-b2a3-455f-ac06-58f5b7891f09	rename	Do rename		main	\N	2	1048576	\N	{}	\N	rename	\N		\N	t	approved	\N	\N	\N	\N	\N	f	1	0	0	0	ed93cb46c895b379fd2ca839f2dd72776a6be0d6	4a04c61d2fe06edd698a23482e21b7ff9b13cc87	\N	\N	\N	\N	\N	f	2026-12-26 19:46:41.091805+00	f	f
1	1d515e32-b2a3-455f-ac06-58f5b7891f09	parse	Parse the query once		main	1	2	0	\N	{}	TODO.md	parse	96b4ea632ab5575d77b099e27a997feb	e3b0c442/abeb66bf	\N	t	done	\N	\N	\N	\N	\N	f	2	1	0	0	e5eabae94858bdc95995501dfe189cb58b4043e4	51d7ec0116ce2144c73b23df90318daa8e039b9d	\N	\N	\N	\N	ed93cb46c895b379fd2ca839f2dd72776a6be0d6	f	2026-12-26 19:46:40.514216+00	f	f
2	1d515e32-b2a3-455f-ac06-58f5b7891f09	cache	Cache the parsed query	Keep the last 1,000.	main	1	2	1	test -e cache.txt	{}	TODO.md	cache	0e7956e21150c115c8c038350420cfcf	e3b0c442/abeb66bf	\N	t	blocked	\N	\N	\N	code	The coder exited with status 1: Stuck.	f	1	0	0	0	ed93cb46c895b379fd2ca839f2dd72776a6be0d6	d7558d3c28a1523e774678b445d0f58ae2799c4d	\N	\N	\N	\N	\N	f	2026-12-26 19:46:40.635564+00	f	f
8	97ff1431-116b-4a70-a18a-ac4e65ba3be9	offer	Do offer		main	\N	2	0	\N	{}	\N	offer	\N		\N	t	approved	\N	\N	\N	\N	\N	f	1	0	0	0	4dafbcd2b5f89c90de6f2880fbbcdc51d53ec7d8	a3d5db32f02b76d5bc00c9512d822a167cbaae6e	\N	\N	\N	\N	\N	f	2026-12-26 19:46:41.724192+00	t	f
9	1d515e32-b2a3-455f-ac06-58f5b7891f09	sort	Do sort		main	\N	2	2097152	\N	{}	\N	sort	\N		\N	t	in_review	dev-main	d73693a3-d864-4395-b661-0395e2943a40	review	\N	\N	f	1	0	0	0	ed93cb46c895b379fd2ca839f2dd72776a6be0d6	01dd7a6ff2d2c9967400a79e7301c252082f5538	\N	\N	\N	\N	\N	f	2026-12-26 19:46:42.198151+00	f	f
\.
COPY public.tokens (id, name, digest, read_only, created_at) FROM stdin;
1	ci	\\x00aea6d5e2d288d5089684633bd6ab73c8e95ac3fc0bfd1688959eab50324557	f	2026-12-26 19:46:41.938437+00
\.
COPY public.verdicts (id, task, round, commit, passed, results, at) FROM stdin;
1	1	1	6e7c6c299fedb6e2e2a130f40e232aac121fcf91	f	[{"gate": "qa", "notes": [], "passed": false, "figures": {}, "summary": "`sh /srv/night/shop/control/check` failed", "findings": [{"line": null, "path": null, "message": "`sh /srv/night/shop/control/check` exited with status 1:\\nFAILED: parse.bad exists"}]}]	2026-12-26 19:46:40.174309+00
2	1	2	51d7ec0116ce2144c73b23df90318daa8e039b9d	t	[{"gate": "qa", "notes": ["The change adds no test."], "passed": true, "figures": {"new_tests_fail_without_change": null}, "summary": "`sh /srv/night/shop/control/check` exited with status 0, without per-test results", "findings": []}, {"gate": "secops", "notes": [], "passed": true, "figures": {"files": 1, "findings": 0}, "summary": "detect-secrets: nothing found", "findings": []}]	2026-12-26 19:46:40.402993+00
3	7	1	4a04c61d2fe06edd698a23482e21b7ff9b13cc87	t	[{"gate": "qa", "notes": ["The change adds no test."], "passed": true, "figures": {"new_tests_fail_without_change": null}, "summary": "`sh /srv/night/shop/control/check` exited with status 0, without per-test results", "findings": []}, {"gate": "secops", "notes": [], "passed": true, "figures": {"files": 1, "findings": 0}, "summary": "detect-secrets: nothing found", "findings": []}]	2026-12-26 19:46:41.091805+00
4	8	1	a3d5db32f02b76d5bc00c9512d822a167cbaae6e	t	[{"gate": "qa", "notes": ["The change adds no test."], "passed": true, "figures": {"new_tests_fail_without_change": null}, "summary": "`sh /srv/night/team/control/check` exited with status 0, without per-test results", "findings": []}, {"gate": "secops", "notes": [], "passed": true, "figures": {"files": 1, "findings": 0}, "summary": "detect-secrets: nothing found", "findings": []}]	2026-12-26 19:46:41.566232+00
\.
SELECT pg_catalog.setval('public.agents_id_seq', 3, true);
SELECT pg_catalog.setval('public.approvals_id_seq', 1, true);
SELECT pg_catalog.setval('public.events_id_seq', 56, true);
SELECT pg_catalog.setval('public.logs_id_seq', 7, true);
SELECT pg_catalog.setval('public.notifications_id_seq', 1, false);
SELECT pg_catalog.setval('public.outbox_id_seq', 84, true);
SELECT pg_catalog.setval('public.pulls_position_seq', 5, true);
SELECT pg_catalog.setval('public.requests_id_seq', 1, false);
SELECT pg_catalog.setval('public.set_aside_id_seq', 1, false);
SELECT pg_catalog.setval('public.stories_id_seq', 2, true);
SELECT pg_catalog.setval('public.tasks_id_seq', 9, true);
SELECT pg_catalog.setval('public.tokens_id_seq', 1, true);
SELECT pg_catalog.setval('public.verdicts_id_seq', 4, true);
ALTER TABLE ONLY public.agents
    ADD CONSTRAINT agents_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.agents
    ADD CONSTRAINT agents_project_module_ordinal_key UNIQUE (project, module, ordinal);
ALTER TABLE ONLY public.agents
    ADD CONSTRAINT agents_project_name_key UNIQUE (project, name);
ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.attempts
    ADD CONSTRAINT attempts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.baselines
    ADD CONSTRAINT baselines_pkey PRIMARY KEY (project, key);
ALTER TABLE ONLY public.bundles
    ADD CONSTRAINT bundles_pkey PRIMARY KEY (project, commit);
ALTER TABLE ONLY public.costs
    ADD CONSTRAINT costs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.dependencies
    ADD CONSTRAINT dependencies_pkey PRIMARY KEY (task, after);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.landings
    ADD CONSTRAINT landings_pkey PRIMARY KEY (project);
ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_pkey PRIMARY KEY (project, kind, subject);
ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_token_key UNIQUE (token);
ALTER TABLE ONLY public.logs
    ADD CONSTRAINT logs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.logs
    ADD CONSTRAINT logs_writer_part_key UNIQUE (writer, part);
ALTER TABLE ONLY public.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.notifications
    ADD CONSTRAINT notifications_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.projects
    ADD CONSTRAINT projects_name_key UNIQUE (name);
ALTER TABLE ONLY public.projects
    ADD CONSTRAINT projects_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.projects
    ADD CONSTRAINT projects_remote_key UNIQUE (remote);
ALTER TABLE ONLY public.pulls
    ADD CONSTRAINT pulls_pkey PRIMARY KEY (task);
ALTER TABLE ONLY public.pulls
    ADD CONSTRAINT pulls_project_branch_key UNIQUE (project, branch);
ALTER TABLE ONLY public.requests
    ADD CONSTRAINT requests_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.rounds
    ADD CONSTRAINT rounds_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.set_aside
    ADD CONSTRAINT set_aside_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.sign_ins
    ADD CONSTRAINT sign_ins_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY public.spending
    ADD CONSTRAINT spending_pkey PRIMARY KEY (project, hour);
ALTER TABLE ONLY public.stories
    ADD CONSTRAINT stories_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.stories
    ADD CONSTRAINT stories_project_key_key UNIQUE (project, key);
ALTER TABLE ONLY public.targets
    ADD CONSTRAINT targets_pkey PRIMARY KEY (project, name);
ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_project_key_key UNIQUE (project, key);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_digest_key UNIQUE (digest);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_name_key UNIQUE (name);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.verdicts
    ADD CONSTRAINT verdicts_pkey PRIMARY KEY (id);
CREATE INDEX agents_due ON public.agents USING btree (paused_until) WHERE ((paused_until IS NOT NULL) OR (held_back = 'reserved'::text));
CREATE INDEX approvals_of_task ON public.approvals USING btree (task);
CREATE INDEX attempts_of_task ON public.attempts USING btree (task);
CREATE INDEX costs_of_day ON public.costs USING btree (project, at);
CREATE INDEX costs_of_task ON public.costs USING btree (task);
CREATE INDEX dependents ON public.dependencies USING btree (after);
CREATE INDEX events_of_project ON public.events USING btree (project, id);
CREATE INDEX logs_of_task ON public.logs USING btree (task, id);
CREATE UNIQUE INDEX one_open_attempt ON public.attempts USING btree (task) WHERE (outcome IS NULL);
CREATE UNIQUE INDEX one_open_round ON public.rounds USING btree (attempt) WHERE (ended_at IS NULL);
CREATE UNIQUE INDEX one_waiting_approval ON public.approvals USING btree (task) WHERE (status = 'waiting'::text);
CREATE INDEX outbox_in_order ON public.outbox USING btree (((event IS NOT NULL)), id);
CREATE INDEX pulls_open ON public.pulls USING btree (project, "position") WHERE (state = 'open'::text);
CREATE INDEX requests_pending ON public.requests USING btree (project, id) WHERE (status = 'pending'::text);
CREATE INDEX rounds_of_attempt ON public.rounds USING btree (attempt);
CREATE INDEX rounds_of_task ON public.rounds USING btree (task, started_at);
CREATE INDEX tasks_claimable ON public.tasks USING btree (project, module, priority, "position") WHERE ((status = 'todo'::text) AND ready);
CREATE INDEX tasks_done_in_story ON public.tasks USING btree (story, changed_at) WHERE ((status = 'done'::text) AND (story IS NOT NULL));
CREATE INDEX tasks_in_order ON public.tasks USING btree (project, "position", id);
CREATE INDEX tasks_of_story ON public.tasks USING btree (story) WHERE (story IS NOT NULL);
CREATE INDEX tasks_submitted ON public.tasks USING btree (project, stage, changed_at) WHERE (stage IS NOT NULL);
CREATE INDEX tasks_untold ON public.tasks USING btree (project) WHERE untold;
CREATE INDEX verdicts_of_task ON public.verdicts USING btree (task, id);
CREATE TRIGGER add_up AFTER INSERT OR DELETE OR UPDATE ON public.costs FOR EACH ROW EXECUTE FUNCTION public.add_up_spending();
CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON public.events FOR EACH STATEMENT EXECUTE FUNCTION public.refuse('The event log is append-only.');
CREATE TRIGGER written_once BEFORE UPDATE ON public.attempts FOR EACH ROW WHEN ((old.outcome IS NOT NULL)) EXECUTE FUNCTION public.refuse('An attempt''s outcome is written once.');
ALTER TABLE ONLY public.agents
    ADD CONSTRAINT agents_project_fkey FOREIGN KEY (project) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_project_fkey FOREIGN KEY (project) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_task_fkey FOREIGN KEY (task) REFERENCES public.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.attempts
    ADD CONSTRAINT attempts_task_fkey FOREIGN KEY (task) REFERENCES public.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.baselines
    ADD CONSTRAINT baselines_project_fkey FOREIGN KEY (project) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.bundles
    ADD CONSTRAINT bundles_project_fkey FOREIGN KEY (project) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.costs
    ADD CONSTRAINT costs_project_fkey FOREIGN KEY (project) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.costs
    ADD CONSTRAINT costs_task_fkey FOREIGN KEY (task) REFERENCES public.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.dependencies
    ADD CONSTRAINT dependencies_after_fkey FOREIGN KEY (after) REFERENCES public.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.dependencies
    ADD CONSTRAINT dependencies_task_fkey FOREIGN KEY (task) REFERENCES public.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.landings
    ADD CONSTRAINT landings_project_fkey FOREIGN KEY (project) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_project_fkey FOREIGN KEY (project) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.logs
    ADD CONSTRAINT logs_task_fkey FOREIGN KEY (task) REFERENCES public.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.notifications
    ADD CONSTRAINT notifications_project_fkey FOREIGN KEY (project) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.pulls
    ADD CONSTRAINT pulls_project_fkey FOREIGN KEY (project) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.pulls
    ADD CONSTRAINT pulls_task_fkey FOREIGN KEY (task) REFERENCES public.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.requests
    ADD CONSTRAINT requests_project_fkey FOREIGN KEY (project) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.rounds
    ADD CONSTRAINT rounds_attempt_fkey FOREIGN KEY (attempt) REFERENCES public.attempts(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.rounds
    ADD CONSTRAINT rounds_task_fkey FOREIGN KEY (task) REFERENCES public.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.sign_ins
    ADD CONSTRAINT sign_ins_token_fkey FOREIGN KEY (token) REFERENCES public.tokens(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.spending
    ADD CONSTRAINT spending_project_fkey FOREIGN KEY (project) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.stories
    ADD CONSTRAINT stories_project_fkey FOREIGN KEY (project) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.targets
    ADD CONSTRAINT targets_project_fkey FOREIGN KEY (project) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_project_fkey FOREIGN KEY (project) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_story_fkey FOREIGN KEY (story) REFERENCES public.stories(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.verdicts
    ADD CONSTRAINT verdicts_task_fkey FOREIGN KEY (task) REFERENCES public.tasks(id) ON DELETE CASCADE;
