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
2	c9a6076c-547d-4443-a52e-008dcf9355f0	dev-søk	søk	1	f	f	3	2	5000000	idle	\N	\N	f	\N	\N	\N	0	\N	t
3	a1cf296f-54b1-4d14-81a9-e8eebfbb969d	dev-main	main	1	f	f	3	3	5000000	idle	\N	\N	f	\N	\N	\N	0	\N	t
1	c9a6076c-547d-4443-a52e-008dcf9355f0	dev-main	main	1	f	f	3	2	5000000	awaiting_gate	9	2ceee398-3500-4b67-abfd-1fc2c1d76317	\N	\N	\N	\N	0	\N	t
\.
COPY public.approvals (id, project, task, commit, status, at) FROM stdin;
1	c9a6076c-547d-4443-a52e-008dcf9355f0	7	34bab6ac64cc02e6542e9be56da0c30e96d32ac8	waiting	2026-12-26 19:27:34.615581+00
\.
COPY public.attempts (id, task, agent, reserved_micros, partial, paid_micros, paid_partial, started_at, ended_at, outcome, reason, counts) FROM stdin;
033c86c3-6896-480f-b992-c9c160947850	3	dev-søk	\N	f	5000000	f	2026-12-26 19:27:32.350708+00	2026-12-26 19:27:32.862267+00	blocked	By date, or by score?	f
ab5e5b49-b3f0-4b97-9a2f-e1f8297cc9b7	1	dev-main	\N	f	5000000	f	2026-12-26 19:27:32.282559+00	2026-12-26 19:27:33.64064+00	done		f
54735714-daf9-4536-97dc-7e29a449e32b	2	dev-main	\N	f	5000000	f	2026-12-26 19:27:33.66164+00	2026-12-26 19:27:33.893436+00	blocked	The coder exited with status 1: Stuck.	t
954f87cc-8d42-4ee0-830c-e99c5a44d414	7	dev-main	\N	f	5000000	f	2026-12-26 19:27:34.139994+00	2026-12-26 19:27:34.615581+00	approved		f
2d00c45f-4aef-4c3d-90b5-f06371b3af0c	8	dev-main	\N	f	5000000	f	2026-12-26 19:27:35.013244+00	2026-12-26 19:27:36.525863+00	approved		f
2ceee398-3500-4b67-abfd-1fc2c1d76317	9	dev-main	\N	f	5000000	f	2026-12-26 19:27:37.313887+00	\N	\N	\N	\N
\.
COPY public.baselines (project, key, value, at) FROM stdin;
c9a6076c-547d-4443-a52e-008dcf9355f0	619cc188b92dc9dd2bec95a8d8f93225be5ea19a-b48108c56af860fe	\\x7b22636f6d6d616e64223a227368202f7372762f6e696768742f73686f702f636f6e74726f6c2f636865636b222c22737461747573223a302c226f7574707574223a22222c227465737473223a6e756c6c2c227365745f7570223a747275652c2273746f726564223a747275652c2274696d656f7574223a3930302e307d	2026-12-26 19:27:33.455127+00
c9a6076c-547d-4443-a52e-008dcf9355f0	e8ecf5339ad0f903aa379ce0248957128a34928b-b48108c56af860fe	\\x7b22636f6d6d616e64223a227368202f7372762f6e696768742f73686f702f636f6e74726f6c2f636865636b222c22737461747573223a302c226f7574707574223a22222c227465737473223a6e756c6c2c227365745f7570223a747275652c2273746f726564223a747275652c2274696d656f7574223a3930302e307d	2026-12-26 19:27:33.460368+00
c9a6076c-547d-4443-a52e-008dcf9355f0	9683c2d39154cf20d2dcf26501d9d135cf2f86ef-b48108c56af860fe	\\x7b22636f6d6d616e64223a227368202f7372762f6e696768742f73686f702f636f6e74726f6c2f636865636b222c22737461747573223a302c226f7574707574223a22222c227465737473223a6e756c6c2c227365745f7570223a747275652c2273746f726564223a747275652c2274696d656f7574223a3930302e307d	2026-12-26 19:27:34.60589+00
a1cf296f-54b1-4d14-81a9-e8eebfbb969d	619cc188b92dc9dd2bec95a8d8f93225be5ea19a-60ec0a6b9b135c08	\\x7b22636f6d6d616e64223a227368202f7372762f6e696768742f7465616d2f636f6e74726f6c2f636865636b222c22737461747573223a302c226f7574707574223a22222c227465737473223a6e756c6c2c227365745f7570223a747275652c2273746f726564223a747275652c2274696d656f7574223a3930302e307d	2026-12-26 19:27:35.941713+00
a1cf296f-54b1-4d14-81a9-e8eebfbb969d	f298c7c0846b56e26aba8493b861bf8b0880efa9-60ec0a6b9b135c08	\\x7b22636f6d6d616e64223a227368202f7372762f6e696768742f7465616d2f636f6e74726f6c2f636865636b222c22737461747573223a302c226f7574707574223a22222c227465737473223a6e756c6c2c227365745f7570223a747275652c2273746f726564223a747275652c2274696d656f7574223a3930302e307d	2026-12-26 19:27:35.949989+00
\.
COPY public.bundles (project, commit, prerequisite, data, patch) FROM stdin;
c9a6076c-547d-4443-a52e-008dcf9355f0	0c99ac7f8b75a640fe489cd81c7deed318d8d128	b051f30b99fbcfbbe089ff5d72cb8cac31016ddc	\\x23207632206769742062756e646c650a2d623035316633306239396662636662626530383966663564373263623863616333313031366464630a3063393961633766386237356136343066653438396364383163376465656433313864386431323820484541440a0a5041434b00000002000000049310789c958e416e03210c45f79c827d35120c18ecaa8a72866eb236182b5126a1228c7afd8ed413e4afdee23de9cfd19a25ae1c52ae41133a8839a59051a4a96f0e23d19a227014363f3cda73dae2c06b7085484bd5520e8b5441f25a0b56aec13b9f44aae17d5efbb017be37dd37fbf5fb0fe7ad57deaefd354fd667c2e0c30aabfd70c74ced8fc76dcef666662e7ddcedab5be561cc77df9ff26921633acee80205c21273968540db428c2de6822809cd1fcdb94cb8af06789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445141625171aa5e52620ac3b3b98f666fba78cdd9bb5b735d79d48d434f7a8227a2282aa92861b87147e9a2b2fafe96ec396b452bb8a2f72cfd55f40f00a0fc2f4c30789c03000000000136789c2b482c2a4ee5020008800226aeee6966c197b40b1cf71a7c8f6107e2abac7175	\\x64696666202d2d67697420612f70617273652e62616420622f70617273652e6261640a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e653639646532390a64696666202d2d67697420612f70617273652e74787420622f70617273652e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e643864633232640a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f70617273652e7478740a4040202d302c30202b312040400a2b70617273650a
c9a6076c-547d-4443-a52e-008dcf9355f0	84b4a50c70fe68184608a127ff11db7a570c4dba	b051f30b99fbcfbbe089ff5d72cb8cac31016ddc	\\x23207632206769742062756e646c650a2d623035316633306239396662636662626530383966663564373263623863616333313031366464630a3834623461353063373066653638313834363038613132376666313164623761353730633464626120484541440a0a5041434b00000002000000039310789c95cb416a03310c40d1bd4fe17d1990acd1d82ea1e40cdd642dcb322999c4c5f190ebb7d013f4afdee6cf61e6a36e1c9246e45656aea444d5286825e68c21145c152aa0fb96618fe90b30368292732bda4a3148b935ae3168492a4a08b8d5aa4e8e79edc35fe466edd8fde9f587f3de55f66b7fce0f8f3127420a1cfc1bfce6b4dfef5f73da3f3777e9e3e69fdd3719ce7df6e351dfbd848d05565d6a335d562cb8648e696113208bc6296eee07be284cfda904789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445151625eb65e494509836de7aeb696fe08c90659d725bb4eaf56563216280400d5291baa35789c2b4acccbe6020005ed01b722dd4e662b6c3ca38277b5f5472e0dd4f3e4f4f8	\\x64696666202d2d67697420612f72616e6b2e74787420622f72616e6b2e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e336438396261380a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f72616e6b2e7478740a4040202d302c30202b312040400a2b72616e6b0a
c9a6076c-547d-4443-a52e-008dcf9355f0	6d20baeec42aebe72e5c898cc118bd7a3d66febd	b051f30b99fbcfbbe089ff5d72cb8cac31016ddc	\\x23207632206769742062756e646c650a2d623035316633306239396662636662626530383966663564373263623863616333313031366464630a3664323062616565633432616562653732653563383938636331313862643761336436366665626420484541440a0a5041434b00000002000000039310789c95cb416e03210c40d13da7605f8d8431045c4555cfd04dd6c6d84a9549a808a35ebf957a82fed5dbfc3555bd5615cb88c43d180564c642a221a64ab940ac8c89626dee8ba73e966f2183616844d6c45ad350c92cf712a55561410870ea5d1c1feb3aa6bff04dedd8fdf9fb0feffb10deafe3b9de3c14aa081833fa97f09b9371bf7faea5ffdcdc65cc9b7f0e6f3c9dfb18c7a3bf7a4894583a6e85036f499837aa2d6e91c03ac04905c0fd00e2b64d34aa04789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445141625171aa5e494509c38d3b4a1795d5f7b764cf592b5ac115bd67e9afa27f0000dc1e8536789c2b482c2a4ee50200088002264c6f52ac1009ba9d93e96f0747829cb332be4792	\\x64696666202d2d67697420612f70617273652e74787420622f70617273652e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e643864633232640a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f70617273652e7478740a4040202d302c30202b312040400a2b70617273650a
c9a6076c-547d-4443-a52e-008dcf9355f0	6bf11d55bd74ddf89f4edae3ee683626b987e071	b051f30b99fbcfbbe089ff5d72cb8cac31016ddc	\\x23207632206769742062756e646c650a2d623035316633306239396662636662626530383966663564373263623863616333313031366464630a3662663131643535626437346464663839663465646165336565363833363236623938376530373120484541440a0a5041434b0000000200000003940f789c958c416ec2301045f73ec5ec1192ed89890721d423b0a8d4f578325650124c1d4715b7a755b9007ff516effd565541a34a0e88c483cd6491197b12b5be8b147ae72363473e2673e7aab706c90697d126a29c24a7a43652ce61e8bda4282ce8ac3b0c8318deda582a7cf1a4799be1f4f30f1f73119ec7b2b633b89e223af40161677f67a42ccbb5357d333317aeab421b15be37ad0f283751635e1ffb4f5ea723dcff1cf3049d0d4bbfaa04789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445141625171aa5e494509c38d3b4a1795d5f7b764cf592b5ac115bd67e9afa27f0000dc1e8536789c2b482c2a4ee502000880022680bedc1bafe7123de46232e6afd5328582ead974	\N
c9a6076c-547d-4443-a52e-008dcf9355f0	d91035a872e2561e97c14b2832861522e6d685e0	6bf11d55bd74ddf89f4edae3ee683626b987e071	\\x23207632206769742062756e646c650a2d366266313164353562643734646466383966346564616533656536383336323662393837653037310a6439313033356138373265323536316539376331346232383332383631353232653664363835653020484541440a0a5041434b00000002000000039310789c958b3b6a433110007b9d427d78a0ef6a1542c819dcb85e697771f0b315643d7cfd1872824c35c5cc9a225684a316104894b8913624af94a3440e4eaaf65601bb6be687a6dc9785a6de73ce8d4b6256ac9a8449a208608400ad621157bca1635dc6b467ba8a1ebbfd78fec9d73e3aed97f1589fd6978ad1c790a37d732f4c1fb7dbf75af2cfcd9cc7bcdac7b04ad398d338eefc6e15527955bc61ac7d4b80bcd5ecfb26c121b722a1a6647e01e7514da4af06789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445172627246aa5e49450943c6a74f6679e79e996fac668c9e6b95bee195f2cdad5045058945c5104537ee285d5456dfdf923d67ad680557f49ea5bf8afe01006b0b2e4235789ccb48cc49e3020005ab01a63807c12d5631ebea6ca38fd44cf2986055284fac	\\x64696666202d2d67697420612f63616368652e74787420622f63616368652e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e363866326632330a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f63616368652e7478740a4040202d302c30202b312040400a2b68616c660a
c9a6076c-547d-4443-a52e-008dcf9355f0	34bab6ac64cc02e6542e9be56da0c30e96d32ac8	6bf11d55bd74ddf89f4edae3ee683626b987e071	\\x23207632206769742062756e646c650a2d366266313164353562643734646466383966346564616533656536383336323662393837653037310a3334626162366163363463633032653635343265396265353664613063333065393664333261633820484541440a0a5041434b00000002000000039310789c958f3d6a433110847b9d427d78a0d5bf42303e431ad72bed2e367eb682ac47ae1f414ee06966be6206660e665d6276cd922b107c136bc8d2b2180c5021706181e4c8a27e70f073ea58058042a8943c91e4229e09d931afa168632d39b149a0f098d73ef405ef2cc7aebf7effc379ef0df76b7fcd938654b2036783d71f6649b5fe78dce6e4376bead2c75dbfba161c4a7df7e3499f5a042c21842db796b6f52d6f193d6fbe36446f2a6308ea0fc7f24dbea007789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445141625171aa5e494509c38d3b4a1795d5f7b764cf592b5ac115bd67e9afa27f504545a97989b910554bdeccf8f4a8e1abd1efb260f3db1c657b7345227200a6a82ed337789c2b4acd4bcc4de502000b480283d7a483a28ed819b39ed232c0ece4d09821e924d4	\\x64696666202d2d67697420612f72656e616d652e74787420622f72656e616d652e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e613465633938660a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f72656e616d652e7478740a4040202d302c30202b312040400a2b72656e616d650a
a1cf296f-54b1-4d14-81a9-e8eebfbb969d	50bde9d10bff3ddd8fc0afe5df90408d8172e70b	79f2164b629dc4a5c2587db7243c0e1f6a7aab4b	\\x23207632206769742062756e646c650a2d373966323136346236323964633461356332353837646237323433633065316636613761616234620a3530626465396431306266663364646438666330616665356466393034303864383137326537306220484541440a0a5041434b00000002000000039310789c958e3b6a433110007b9d427d78a0cf6ab50a21e40c6e5cef4a5a1cfc6c05590f5f3f869c20534d33306bf66e3514aab93a0294843d200b139428845e94c411b9ae5ccc0fcf7e5f36170d1e4130945681530d8972931c2056d7bd22676601317caccb98f6ccd7aec76e3f9e7ff2b58fcafb653cd6a7f5b950f431a464dfdc0b53c7edf6bd56ff6766ce635eed6358e569cc691cf7f66ea99742daeae65f571b88e2c6a86173546256818ad0cc2f89914d13aa04789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a32144517e5a5a6a915e494509838e83ca2fef15bb7e98ee9c3b2df5d6947541a2c50900fd7f1de236789ccb4f4b4b2de202000853021d5c7a7c54fa6f08b03f8e168a5831ca8a7f3d9e36	\\x64696666202d2d67697420612f6f666665722e74787420622f6f666665722e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e326334303234660a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f6f666665722e7478740a4040202d302c30202b312040400a2b6f666665720a
a1cf296f-54b1-4d14-81a9-e8eebfbb969d	231dfe53efaf9a8c7847229f0c80fab37e857c3e	79f2164b629dc4a5c2587db7243c0e1f6a7aab4b	\\x23207632206769742062756e646c650a2d373966323136346236323964633461356332353837646237323433633065316636613761616234620a3233316466653533656661663961386337383437323239663063383066616233376538353763336520484541440a0a5041434b0000000200000003980e789c958b4b0ac2301400f73945f622e49f171171e11104d7efa52f546c8da4295e5fc15ec0590d03d31bb32c26418e59810be4039b8084e09225089a0a9002505c308917367e761953313a380a260dd9a1cfc6431c281a67b3625d024644722470ed636df2860f2eeb248fef9f9ca79a711aebd24f52c704565be383dca92f22d779bef7ce7f6ee252652d859b10dbb7bfe2f2386cf103c4ea46a7aa04789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a32144517e5a5a6a915e494509838e83ca2fef15bb7e98ee9c3b2df5d6947541a2c50900fd7f1de236789ccb4f4b4b2de202000853021df9e8872405a982fba5c4cf2fc67fa5c39f55a803	\\x64696666202d2d67697420612f6f666665722e74787420622f6f666665722e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e326334303234660a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f6f666665722e7478740a4040202d302c30202b312040400a2b6f666665720a
c9a6076c-547d-4443-a52e-008dcf9355f0	ff26800ae0ece1f088494d172cb20716860a3e96	6bf11d55bd74ddf89f4edae3ee683626b987e071	\\x23207632206769742062756e646c650a2d366266313164353562643734646466383966346564616533656536383336323662393837653037310a6666323638303061653065636531663038383439346431373263623230373136383630613365393620484541440a0a5041434b00000002000000039310789c95cb3d8e02310c40e13ea748bf1a293f4ee25921c419b6a1b6135b20068242465c7f57da13f0aaaf79738858cf2904ad5c393507a0a139cdcc58d5d71c8aa2c68488d53c69c863daccea7d4b895b81d61457056924512463cc21f38a455cf186f679e9c39ee926ba6ff6f0fec769eb95b64b7fcda3f565c5e86348c57eb9bf4cedf7fb754ef97033e73e6ef6d5add230e6a7ef8ff66d2bd5dc84f3e214690185b2ac1170c904848584c1a1f90555d54dd1ae06789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445141625171aa5e494509c38d3b4a1795d5f7b764cf592b5ac115bd67e9afa27f5045c5f945256035ff734adf5a2e64b6dbfcb4394feaafd31a59ffe66a003b3a2d0a35789c2bce2f2ae10200064801d3a1acf0df71be5f941bc704ca178ac5f2e9900420	\\x64696666202d2d67697420612f736f72742e74787420622f736f72742e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e666636633735650a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f736f72742e7478740a4040202d302c30202b312040400a2b736f72740a
\.
COPY public.costs (id, project, task, attempt, micros, at, prepaid) FROM stdin;
5786310f-5b53-477d-95fe-9a8e47b88d68	c9a6076c-547d-4443-a52e-008dcf9355f0	1	ab5e5b49-b3f0-4b97-9a2f-e1f8297cc9b7	120000	2026-12-26 19:27:32.776586+00	f
1494acd3-7a0a-4caa-98b2-291fd116ec11	c9a6076c-547d-4443-a52e-008dcf9355f0	1	ab5e5b49-b3f0-4b97-9a2f-e1f8297cc9b7	120000	2026-12-26 19:27:33.296879+00	f
\.
COPY public.dependencies (task, after) FROM stdin;
2	1
4	2
\.
COPY public.events (id, project, at, type, actor, agent, task, data) FROM stdin;
1	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:32.141314+00	task.created	user	\N	parse	{"by": "owner", "message": "Parse the query once"}
2	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:32.141476+00	task.created	user	\N	cache	{"by": "owner", "message": "Cache the parsed query"}
3	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:32.141485+00	task.created	user	\N	rank	{"by": "owner", "message": "Rank the results"}
4	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:32.141491+00	task.created	user	\N	describe	{"by": "owner", "message": "Describe the cache"}
5	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:32.141501+00	task.created	user	\N	colour	{"by": "owner", "message": "Search by colour"}
6	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:32.141507+00	task.created	user	\N	export	{"by": "owner", "message": "Export a page"}
7	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:32.231299+00	task.cancelled	user	\N	colour	{"by": "owner", "message": "Cancelled."}
8	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:32.261584+00	project.activated	user	\N	\N	{"by": "owner", "message": "Activated."}
9	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:32.261758+00	dev.started	user	dev-main	\N	{"by": "owner", "message": "Works on the module main."}
10	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:32.26177+00	dev.started	user	dev-søk	\N	{"by": "owner", "message": "Works on the module søk."}
11	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:32.339049+00	task.claimed	engine	dev-main	parse	{"message": "Claimed by dev-main."}
12	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:32.339551+00	dev.working	engine	dev-main	parse	{"round": 1, "message": "Round 1 began."}
13	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:32.373912+00	task.claimed	engine	dev-søk	rank	{"message": "Claimed by dev-søk."}
14	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:32.373992+00	dev.working	engine	dev-søk	rank	{"round": 1, "message": "Round 1 began."}
15	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:32.857514+00	pr.opened	engine	dev-main	parse	{"round": 1, "commit": "0c99ac7f8b75a640fe489cd81c7deed318d8d128", "message": "Round 1 is submitted."}
16	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:32.857568+00	dev.awaiting_gate	engine	dev-main	parse	{"round": 1, "commit": "0c99ac7f8b75a640fe489cd81c7deed318d8d128", "message": "Waiting for the gates."}
17	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:32.86663+00	task.blocked	engine	dev-søk	rank	{"origin": "model", "reason": "By date, or by score?", "message": "By date, or by score?"}
18	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:32.866658+00	task.question	engine	dev-søk	rank	{"message": "By date, or by score?", "question": "By date, or by score?"}
19	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:32.866666+00	dev.blocked	engine	dev-søk	rank	{"counts": false, "reason": "By date, or by score?", "message": "By date, or by score?", "consecutive_blocked": 0}
20	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:32.885439+00	dev.idle	engine	dev-søk	\N	{"message": "Nothing to claim.", "held_back": null}
21	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:33.065105+00	pr.gate_changed	gates	dev-main	parse	{"round": 1, "commit": "0c99ac7f8b75a640fe489cd81c7deed318d8d128", "result": "changes_requested", "message": "qa: `sh /srv/night/shop/control/check` failed\\n- `sh /srv/night/shop/control/check` exited with status 1:\\nFAILED: parse.bad exists"}
22	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:33.082943+00	dev.working	engine	dev-main	parse	{"round": 2, "message": "Round 2 began."}
23	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:33.302272+00	pr.opened	engine	dev-main	parse	{"round": 2, "commit": "6d20baeec42aebe72e5c898cc118bd7a3d66febd", "message": "Round 2 is submitted."}
24	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:33.302305+00	dev.awaiting_gate	engine	dev-main	parse	{"round": 2, "commit": "6d20baeec42aebe72e5c898cc118bd7a3d66febd", "message": "Waiting for the gates."}
25	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:33.470988+00	pr.gate_changed	gates	dev-main	parse	{"round": 2, "commit": "6d20baeec42aebe72e5c898cc118bd7a3d66febd", "result": "approved", "message": "The gates passed."}
26	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:33.654249+00	task.done	gates	dev-main	parse	{"commit": "6bf11d55bd74ddf89f4edae3ee683626b987e071", "message": "Landed as 6bf11d55bd."}
27	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:33.691317+00	task.claimed	engine	dev-main	cache	{"message": "Claimed by dev-main."}
28	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:33.691404+00	dev.working	engine	dev-main	cache	{"round": 1, "message": "Round 1 began."}
29	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:33.900312+00	task.blocked	engine	dev-main	cache	{"origin": "code", "reason": "The coder exited with status 1: Stuck.", "message": "The coder exited with status 1: Stuck."}
30	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:33.900349+00	dev.blocked	engine	dev-main	cache	{"counts": true, "reason": "The coder exited with status 1: Stuck.", "message": "The coder exited with status 1: Stuck.", "consecutive_blocked": 1}
31	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:33.9246+00	dev.idle	engine	dev-main	\N	{"message": "Nothing to claim.", "held_back": null}
32	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:34.064701+00	project.configured	user	\N	\N	{"by": "owner", "message": "Set autonomy.", "settings": ["autonomy"]}
33	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:34.124257+00	task.created	user	\N	rename	{"by": "owner", "message": "Do rename"}
34	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:34.154106+00	task.claimed	engine	dev-main	rename	{"message": "Claimed by dev-main."}
35	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:34.154214+00	dev.working	engine	dev-main	rename	{"round": 1, "message": "Round 1 began."}
36	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:34.428599+00	pr.opened	engine	dev-main	rename	{"round": 1, "commit": "34bab6ac64cc02e6542e9be56da0c30e96d32ac8", "message": "Round 1 is submitted."}
37	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:34.428632+00	dev.awaiting_gate	engine	dev-main	rename	{"round": 1, "commit": "34bab6ac64cc02e6542e9be56da0c30e96d32ac8", "message": "Waiting for the gates."}
38	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:34.628748+00	pr.gate_changed	gates	dev-main	rename	{"round": 1, "commit": "34bab6ac64cc02e6542e9be56da0c30e96d32ac8", "result": "approved", "message": "The gates passed."}
39	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:34.628777+00	approval.requested	gates	dev-main	rename	{"commit": "34bab6ac64cc02e6542e9be56da0c30e96d32ac8", "message": "It waits for approval."}
40	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:34.643308+00	dev.idle	engine	dev-main	\N	{"message": "Nothing to claim.", "held_back": null}
41	a1cf296f-54b1-4d14-81a9-e8eebfbb969d	2026-12-26 19:27:34.939645+00	task.created	user	\N	offer	{"by": "owner", "message": "Do offer"}
42	a1cf296f-54b1-4d14-81a9-e8eebfbb969d	2026-12-26 19:27:34.982317+00	project.activated	user	\N	\N	{"by": "owner", "message": "Activated."}
43	a1cf296f-54b1-4d14-81a9-e8eebfbb969d	2026-12-26 19:27:34.982354+00	dev.started	user	dev-main	\N	{"by": "owner", "message": "Works on the module main."}
44	a1cf296f-54b1-4d14-81a9-e8eebfbb969d	2026-12-26 19:27:35.023582+00	task.claimed	engine	dev-main	offer	{"message": "Claimed by dev-main."}
45	a1cf296f-54b1-4d14-81a9-e8eebfbb969d	2026-12-26 19:27:35.023684+00	dev.working	engine	dev-main	offer	{"round": 1, "message": "Round 1 began."}
46	a1cf296f-54b1-4d14-81a9-e8eebfbb969d	2026-12-26 19:27:35.675718+00	pr.opened	engine	dev-main	offer	{"round": 1, "commit": "50bde9d10bff3ddd8fc0afe5df90408d8172e70b", "message": "Round 1 is submitted."}
52	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:37.30719+00	task.created	user	\N	sort	{"by": "owner", "message": "Do sort"}
47	a1cf296f-54b1-4d14-81a9-e8eebfbb969d	2026-12-26 19:27:35.675746+00	dev.awaiting_gate	engine	dev-main	offer	{"round": 1, "commit": "50bde9d10bff3ddd8fc0afe5df90408d8172e70b", "message": "Waiting for the gates."}
48	a1cf296f-54b1-4d14-81a9-e8eebfbb969d	2026-12-26 19:27:35.999806+00	pr.gate_changed	gates	dev-main	offer	{"round": 1, "commit": "50bde9d10bff3ddd8fc0afe5df90408d8172e70b", "result": "approved", "message": "The gates passed."}
50	a1cf296f-54b1-4d14-81a9-e8eebfbb969d	2026-12-26 19:27:36.553364+00	dev.idle	engine	dev-main	\N	{"message": "Nothing to claim.", "held_back": null}
53	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:37.329583+00	task.claimed	engine	dev-main	sort	{"message": "Claimed by dev-main."}
54	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:37.329686+00	dev.working	engine	dev-main	sort	{"round": 1, "message": "Round 1 began."}
55	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:37.611849+00	pr.opened	engine	dev-main	sort	{"round": 1, "commit": "ff26800ae0ece1f088494d172cb20716860a3e96", "message": "Round 1 is submitted."}
56	c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:27:37.611889+00	dev.awaiting_gate	engine	dev-main	sort	{"round": 1, "commit": "ff26800ae0ece1f088494d172cb20716860a3e96", "message": "Waiting for the gates."}
49	a1cf296f-54b1-4d14-81a9-e8eebfbb969d	2026-12-26 19:27:36.538943+00	pr.pushed	gates	\N	offer	{"branch": "wakeful/task/offer", "commit": "231dfe53efaf9a8c7847229f0c80fab37e857c3e", "message": "Pushed to wakeful/task/offer."}
51	a1cf296f-54b1-4d14-81a9-e8eebfbb969d	2026-12-26 19:27:36.658741+00	pr.published	gates	\N	offer	{"url": "http://forge.example/owner/project-1000/pull/1", "branch": "wakeful/task/offer", "number": 1, "message": "http://forge.example/owner/project-1000/pull/1"}
\.
COPY public.landings (project, landing, at) FROM stdin;
\.
COPY public.leases (kind, project, subject, token, host, expires_at) FROM stdin;
\.
COPY public.logs (id, task, round, writer, part, text, at) FROM stdin;
1	1	1	5786310f-5b53-477d-95fe-9a8e47b88d68	0	Parsed.\n	2026-12-26 19:27:32.776586+00
2	1	1	a155450c-9902-46bf-b3fe-56ec5d1a38a0	0	$ sh /srv/night/shop/control/check\nFAILED: parse.bad exists\n	2026-12-26 19:27:33.047418+00
3	1	2	1494acd3-7a0a-4caa-98b2-291fd116ec11	0	Parsed.\n	2026-12-26 19:27:33.296879+00
4	1	2	dd071ef4-385b-421a-8f92-49036edd2831	0	$ sh /srv/night/shop/control/check\nTesting the target, to compare.\n	2026-12-26 19:27:33.464017+00
5	2	1	f647313d-839c-468d-951c-e208db7e2944	0	Stuck.\n	2026-12-26 19:27:33.893436+00
6	7	1	5c1a01fb-5b0c-4c7e-8b02-04e7aaafe617	0	$ sh /srv/night/shop/control/check\n	2026-12-26 19:27:34.615581+00
7	8	1	aaad5f61-c1d5-41ff-a6a6-146265938c27	0	$ sh /srv/night/team/control/check\nTesting the target, to compare.\n	2026-12-26 19:27:35.969286+00
\.
COPY public.migrations (name, at) FROM stdin;
0001_initial.sql	2026-12-26 19:27:29.491559+00
0002_forges.sql	2026-12-26 19:27:29.491559+00
0003_tokens.sql	2026-12-26 19:27:29.491559+00
0004_spending.sql	2026-12-26 19:27:29.491559+00
0005_outbox_age.sql	2026-12-26 19:27:29.491559+00
0006_cannot_follow.sql	2026-12-26 19:27:29.491559+00
\.
COPY public.notifications (id, project, url, title, body, tries, failed, due_at) FROM stdin;
\.
COPY public.outbox (id, uid, project, kind, agent, module, task, event, at) FROM stdin;
\.
COPY public.projects (id, name, remote, layers, default_branch, paused, gate_faults, landing_waits, warnings, created_at, aliases, forge_due, forge_away_since, cannot_follow) FROM stdin;
c9a6076c-547d-4443-a52e-008dcf9355f0	a-repository	/srv/night/shop/a repository	{"file": {}, "patched": {"test": "sh /srv/night/shop/control/check", "setup": "none", "sandbox": "off", "autonomy": "manual", "coder_command": "sh /srv/night/shop/control/coder"}, "activation": {"max_gate_corrections": 2}, "remembered": {}}	\N	\N	0	\N	{}	2026-12-26 19:27:31.351311+00	{}	\N	\N	\N
a1cf296f-54b1-4d14-81a9-e8eebfbb969d	project-1000	http://forge.example/owner/project-1000.git	{"file": {}, "patched": {"test": "sh /srv/night/team/control/check", "forge": "github", "setup": "none", "deliver": "pr", "sandbox": "off", "forge_url": "http://forge.example", "coder_command": "sh /srv/night/team/control/coder"}, "activation": {}, "remembered": {}}	\N	\N	0	\N	{}	2026-12-26 19:27:34.882646+00	{}	2026-12-26 20:27:35.500572+00	\N	\N
\.
COPY public.pulls (task, project, "position", branch, state, marker, number, url, also_after, revision, pushing, inside, merged_head, pushed_at, fits_base, shown, heard, must_change, unsettled, problem) FROM stdin;
8	a1cf296f-54b1-4d14-81a9-e8eebfbb969d	1	wakeful/task/offer	open	c394db5f-17cc-4067-bedc-298e71c52b8e	1	http://forge.example/owner/project-1000/pull/1	{}	{"had": null, "head": "231dfe53efaf9a8c7847229f0c80fab37e857c3e", "empty": false, "round": 1, "by_hand": false, "footing": {"holds": {}, "commit": "79f2164b629dc4a5c2587db7243c0e1f6a7aab4b", "parent": null}, "results": [{"gate": "qa", "notes": ["The change adds no test."], "passed": true, "figures": {"new_tests_fail_without_change": null}, "summary": "`sh /srv/night/team/control/check` exited with status 0, without per-test results", "findings": []}, {"gate": "secops", "notes": [], "passed": true, "figures": {"files": 1, "findings": 0}, "summary": "detect-secrets: nothing found", "findings": []}]}	\N	\N	\N	2026-12-26 19:27:36.525863+00	79f2164b629dc4a5c2587db7243c0e1f6a7aab4b	ef225d41977023a92784c314a53005c8627901b5660a7919d780f8aea501c8ce	{}	f	f	\N
\.
COPY public.requests (id, project, kind, arguments, status, message, warnings, commit, at, url) FROM stdin;
\.
COPY public.rounds (id, attempt, task, number, host, worktree, started_at, ended_at, ending, commit) FROM stdin;
5786310f-5b53-477d-95fe-9a8e47b88d68	ab5e5b49-b3f0-4b97-9a2f-e1f8297cc9b7	1	1	a-host/ad795d8e	/srv/night/stack/host-one/c9a6076c-547d-4443-a52e-008dcf9355f0/worktrees/parse-ab5e5b49/tree	2026-12-26 19:27:32.282559+00	2026-12-26 19:27:32.776586+00	finished	0c99ac7f8b75a640fe489cd81c7deed318d8d128
a265a04c-dfec-41b1-9578-5ea03e7e5876	033c86c3-6896-480f-b992-c9c160947850	3	1	a-host/ad795d8e	/srv/night/stack/host-one/c9a6076c-547d-4443-a52e-008dcf9355f0/worktrees/rank-033c86c3/tree	2026-12-26 19:27:32.350708+00	2026-12-26 19:27:32.862267+00	asked	84b4a50c70fe68184608a127ff11db7a570c4dba
1494acd3-7a0a-4caa-98b2-291fd116ec11	ab5e5b49-b3f0-4b97-9a2f-e1f8297cc9b7	1	2	a-host/ad795d8e	/srv/night/stack/host-one/c9a6076c-547d-4443-a52e-008dcf9355f0/worktrees/parse-ab5e5b49/tree	2026-12-26 19:27:33.072723+00	2026-12-26 19:27:33.296879+00	finished	6d20baeec42aebe72e5c898cc118bd7a3d66febd
f647313d-839c-468d-951c-e208db7e2944	54735714-daf9-4536-97dc-7e29a449e32b	2	1	a-host/ad795d8e	/srv/night/stack/host-one/c9a6076c-547d-4443-a52e-008dcf9355f0/worktrees/cache-54735714/tree	2026-12-26 19:27:33.66164+00	2026-12-26 19:27:33.893436+00	gave_up	d91035a872e2561e97c14b2832861522e6d685e0
ff12da15-8cc7-4cf8-8a4e-4bcaa40bea55	954f87cc-8d42-4ee0-830c-e99c5a44d414	7	1	a-host/ad795d8e	/srv/night/stack/host-one/c9a6076c-547d-4443-a52e-008dcf9355f0/worktrees/rename-954f87cc/tree	2026-12-26 19:27:34.139994+00	2026-12-26 19:27:34.420456+00	finished	34bab6ac64cc02e6542e9be56da0c30e96d32ac8
8e998fdc-1e1f-4bf6-a6f2-08937fb4c64d	2d00c45f-4aef-4c3d-90b5-f06371b3af0c	8	1	a-host/ad795d8e	/srv/night/stack/host-one/a1cf296f-54b1-4d14-81a9-e8eebfbb969d/worktrees/offer-2d00c45f/tree	2026-12-26 19:27:35.013244+00	2026-12-26 19:27:35.669169+00	finished	50bde9d10bff3ddd8fc0afe5df90408d8172e70b
cac6deb6-0f8a-4f47-9348-6a4a87aeb408	2ceee398-3500-4b67-abfd-1fc2c1d76317	9	1	a-host/ad795d8e	/srv/night/stack/host-one/c9a6076c-547d-4443-a52e-008dcf9355f0/worktrees/sort-2ceee398/tree	2026-12-26 19:27:37.313887+00	2026-12-26 19:27:37.606643+00	finished	ff26800ae0ece1f088494d172cb20716860a3e96
\.
COPY public.set_aside (id, at, subject, body, reason) FROM stdin;
\.
COPY public.sign_ins (digest, kind, token, expires_at) FROM stdin;
\.
COPY public.spending (project, hour, micros, paid) FROM stdin;
c9a6076c-547d-4443-a52e-008dcf9355f0	2026-12-26 19:00:00+00	240000	240000
\.
COPY public.stories (id, project, key, title, description, ready, promoted, source, file_key) FROM stdin;
1	c9a6076c-547d-4443-a52e-008dcf9355f0	faster-search	Faster search		t	f	TODO.md	faster-search
2	c9a6076c-547d-4443-a52e-008dcf9355f0	export-to-pdf	Export to PDF		f	f	TODO.md	export-to-pdf
\.
COPY public.targets (project, name, built_on, tip) FROM stdin;
c9a6076c-547d-4443-a52e-008dcf9355f0	wakeful/integration	b051f30b99fbcfbbe089ff5d72cb8cac31016ddc	6bf11d55bd74ddf89f4edae3ee683626b987e071
\.
COPY public.tasks (id, project, key, title, description, module, story, priority, "position", check_command, allow, source, file_key, digest, place, file_description, ready, status, agent, attempt, stage, block_origin, block_reason, question, rounds, corrections, conflicts, interruptions, work_base, work_commit, unsaved_round, feedback, note, budget_micros, landed, left_file, changed_at, published, untold) FROM stdin;
4	c9a6076c-547d-4443-a52e-008dcf9355f0	describe	Describe the cache		main	1	2	3	\N	{}	TODO.md	describe	d6f94b7a650b177842ae4a53744eb7e1	e3b0c442/abeb66bf	\N	f	todo	\N	\N	\N	\N	\N	f	0	0	0	0	\N	\N	\N	\N	\N	\N	\N	f	2026-12-26 19:27:32.069674+00	f	f
6	c9a6076c-547d-4443-a52e-008dcf9355f0	export	Export a page		main	2	2	5	\N	{}	TODO.md	export	16d198c68f8e36adb3ae515893c83f45	e3b0c442/28c50a3f	\N	f	todo	\N	\N	\N	\N	\N	f	0	0	0	0	\N	\N	\N	\N	\N	\N	\N	f	2026-12-26 19:27:32.069674+00	f	f
5	c9a6076c-547d-4443-a52e-008dcf9355f0	colour	Search by colour		main	1	2	4	\N	{}	TODO.md	colour	8689cecf62f2e56f4f5e40eef7ca981b	e3b0c442/abeb66bf	\N	t	cancelled	\N	\N	\N	\N	\N	f	0	0	0	0	\N	\N	\N	\N	\N	\N	\N	f	2026-12-26 19:27:32.200636+00	f	f
3	c9a6076c-547d-4443-a52e-008dcf9355f0	rank	Rank the results		søk	1	1	2	\N	{}	TODO.md	rank	423957fe6a64cc84b6cd243867900408	e3b0c442/abeb66bf	\N	t	blocked	\N	\N	\N	model	By date, or by score?	t	1	0	0	0	b051f30b99fbcfbbe089ff5d72cb8cac31016ddc	84b4a50c70fe68184608a127ff11db7a570c4dba	\N	\N	\N	\N	\N	f	2026-12-26 19:27:32.862267+00	f	f
7	c9a6076c-547d-4443-a52e-008dcf9355f0	rename	Do rename		main	\N	2	1048576	\N	{}	\N	rename	\N		\N	t	approved	\N	\N	\N	\N	\N	f	1	0	0	0	6bf11d55bd74ddf89f4edae3ee683626b987e071	34bab6ac64cc02e6542e9be56da0c30e96d32ac8	\N	\N	\N	\N	\N	f	2026-12-26 19:27:34.615581+00	f	f
1	c9a6076c-547d-4443-a52e-008dcf9355f0	parse	Parse the query once		main	1	2	0	\N	{}	TODO.md	parse	96b4ea632ab5575d77b099e27a997feb	e3b0c442/abeb66bf	\N	t	done	\N	\N	\N	\N	\N	f	2	1	0	0	b051f30b99fbcfbbe089ff5d72cb8cac31016ddc	6d20baeec42aebe72e5c898cc118bd7a3d66febd	\N	\N	\N	\N	6bf11d55bd74ddf89f4edae3ee683626b987e071	f	2026-12-26 19:27:33.64064+00	f	f
2	c9a6076c-547d-4443-a52e-008dcf9355f0	cache	Cache the parsed query	Keep the last 1,000.	main	1	2	1	test -e cache.txt	{}	TODO.md	cache	0e7956e21150c115c8c038350420cfcf	e3b0c442/abeb66bf	\N	t	blocked	\N	\N	\N	code	The coder exited with status 1: Stuck.	f	1	0	0	0	6bf11d55bd74ddf89f4edae3ee683626b987e071	d91035a872e2561e97c14b2832861522e6d685e0	\N	\N	\N	\N	\N	f	2026-12-26 19:27:33.893436+00	f	f
8	a1cf296f-54b1-4d14-81a9-e8eebfbb969d	offer	Do offer		main	\N	2	0	\N	{}	\N	offer	\N		\N	t	approved	\N	\N	\N	\N	\N	f	1	0	0	0	79f2164b629dc4a5c2587db7243c0e1f6a7aab4b	50bde9d10bff3ddd8fc0afe5df90408d8172e70b	\N	\N	\N	\N	\N	f	2026-12-26 19:27:36.525863+00	t	f
9	c9a6076c-547d-4443-a52e-008dcf9355f0	sort	Do sort		main	\N	2	2097152	\N	{}	\N	sort	\N		\N	t	in_review	dev-main	2ceee398-3500-4b67-abfd-1fc2c1d76317	review	\N	\N	f	1	0	0	0	6bf11d55bd74ddf89f4edae3ee683626b987e071	ff26800ae0ece1f088494d172cb20716860a3e96	\N	\N	\N	\N	\N	f	2026-12-26 19:27:37.606643+00	f	f
\.
COPY public.tokens (id, name, digest, read_only, created_at) FROM stdin;
1	ci	\\x93dd332ff5ece7789ca66f45d7117d3a321b4f4b10efb3b0657bca05c5a224b3	f	2026-12-26 19:27:36.833668+00
\.
COPY public.verdicts (id, task, round, commit, passed, results, at) FROM stdin;
1	1	1	0c99ac7f8b75a640fe489cd81c7deed318d8d128	f	[{"gate": "qa", "notes": [], "passed": false, "figures": {}, "summary": "`sh /srv/night/shop/control/check` failed", "findings": [{"line": null, "path": null, "message": "`sh /srv/night/shop/control/check` exited with status 1:\\nFAILED: parse.bad exists"}]}]	2026-12-26 19:27:33.047418+00
2	1	2	6d20baeec42aebe72e5c898cc118bd7a3d66febd	t	[{"gate": "qa", "notes": ["The change adds no test."], "passed": true, "figures": {"new_tests_fail_without_change": null}, "summary": "`sh /srv/night/shop/control/check` exited with status 0, without per-test results", "findings": []}, {"gate": "secops", "notes": [], "passed": true, "figures": {"files": 1, "findings": 0}, "summary": "detect-secrets: nothing found", "findings": []}]	2026-12-26 19:27:33.464017+00
3	7	1	34bab6ac64cc02e6542e9be56da0c30e96d32ac8	t	[{"gate": "qa", "notes": ["The change adds no test."], "passed": true, "figures": {"new_tests_fail_without_change": null}, "summary": "`sh /srv/night/shop/control/check` exited with status 0, without per-test results", "findings": []}, {"gate": "secops", "notes": [], "passed": true, "figures": {"files": 1, "findings": 0}, "summary": "detect-secrets: nothing found", "findings": []}]	2026-12-26 19:27:34.615581+00
4	8	1	50bde9d10bff3ddd8fc0afe5df90408d8172e70b	t	[{"gate": "qa", "notes": ["The change adds no test."], "passed": true, "figures": {"new_tests_fail_without_change": null}, "summary": "`sh /srv/night/team/control/check` exited with status 0, without per-test results", "findings": []}, {"gate": "secops", "notes": [], "passed": true, "figures": {"files": 1, "findings": 0}, "summary": "detect-secrets: nothing found", "findings": []}]	2026-12-26 19:27:35.969286+00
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
