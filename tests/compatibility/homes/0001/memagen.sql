BEGIN TRANSACTION;
CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE approvals (
	id TEXT NOT NULL, 
	call_hash TEXT NOT NULL, 
	request TEXT NOT NULL, 
	created DOUBLE NOT NULL, 
	status TEXT NOT NULL, 
	note TEXT NOT NULL, 
	lapses DOUBLE, 
	PRIMARY KEY (id)
);
CREATE TABLE apps (
	name TEXT NOT NULL, 
	stamp TEXT NOT NULL, 
	app TEXT NOT NULL, 
	PRIMARY KEY (name)
);
CREATE TABLE audit (
	seq INTEGER NOT NULL, 
	time DOUBLE NOT NULL, 
	kind TEXT NOT NULL, 
	actor TEXT NOT NULL, 
	session TEXT NOT NULL, 
	tool TEXT NOT NULL, 
	target TEXT NOT NULL, 
	decision TEXT NOT NULL, 
	outcome TEXT NOT NULL, 
	grant TEXT NOT NULL, 
	ref BIGINT NOT NULL, 
	details TEXT NOT NULL, 
	mac TEXT NOT NULL, 
	PRIMARY KEY (seq)
);
INSERT INTO "audit" VALUES(1,1.79851985478718566892e+09,'vault_set','owner','','','token','','','',0,'{"fingerprint": "3b47415c9dbf4cc5", "hosts": ["api.example.org"]}','95318f0a441fb7707b97485071d8bd5c3e2bc446d3b27d49d6a61ed0eb001e55');
INSERT INTO "audit" VALUES(2,1.79851985541383934024e+09,'vault_read','scrubber','','','token','allowed','','',0,'{"fingerprint": "3b47415c9dbf4cc5"}','9c3d01bf21cc2563ade0cda000510a2e91f9c9a9ab8935008cebbbbdcb085155');
INSERT INTO "audit" VALUES(3,1.798519855416791439e+09,'grant','owner','','shell_execute','shell_execute:make*','','','0636113013',0,'{"identity": "built_in/builtin/shell_execute"}','ab1a000f8298306aad9474058bbb1673771a02db5d716c14cb517f31c771cbdc');
INSERT INTO "audit" VALUES(4,1.79851985613649654385e+09,'revoke','owner','','shell_execute','shell_execute:make*','','','0636113013',0,'{}','bb5584b66eb4e9c723afa3641677c6745d6a148c6bb31e423f82db2d037ffdd8');
INSERT INTO "audit" VALUES(5,1.79851985701288270957e+09,'vault_read','scrubber','','','token','allowed','','',0,'{"fingerprint": "3b47415c9dbf4cc5"}','d18dbc06a7312881a5e8c7f033af6043a2f207fc0f239d4f3cdcec34e5404c52');
INSERT INTO "audit" VALUES(6,1.79851985701683044437e+09,'grant','owner','','fs_write','fs_write','','','aa2c230792',0,'{"identity": "built_in/builtin/fs_write", "uses": 100}','af432a7bc1a2e26b3dc2bfd198a679e0cfff83e128dfe1bf1aae4a7722258a4e');
INSERT INTO "audit" VALUES(7,1.79851985798354792591e+09,'vault_read','scrubber','','','token','allowed','','',0,'{"fingerprint": "3b47415c9dbf4cc5"}','ecff970366990ddc7d0fb9632c5e7ae480f63698263a0d4a3efee4a559c2193a');
INSERT INTO "audit" VALUES(8,1.79851985808946204185e+09,'call','owner','524531c8c842','fs_read','/tmp/example/work/0.txt','allowed','','',0,'{"by": "default", "hash": "94a74c39ea81f39f", "identity": "built_in/builtin/fs_read"}','1dc15aaab8eb124732d92d1f5144dfca1940ecf7af01eff31a66a0f259e54235');
INSERT INTO "audit" VALUES(9,1.79851985809184503548e+09,'outcome','owner','524531c8c842','','','','ok','',8,'{}','cee4150c8686ecbe738c3d3e80ba711ef6e3a6561180670361655b6b9310ee8a');
INSERT INTO "audit" VALUES(10,1.7985198581046431065e+09,'call','owner','524531c8c842','fs_write','/tmp/example/work/copy-0.txt','allowed','','aa2c230792',0,'{"by": "grant", "hash": "102d8e2706a97c7b", "identity": "built_in/builtin/fs_write"}','4038e083a9026f0fede405889f1893a6da2d50eb3cf03cd351bf14ec2541b223');
INSERT INTO "audit" VALUES(11,1.7985198581107571125e+09,'outcome','owner','524531c8c842','','','','ok','',10,'{}','16a4412ded4422c2093246b3be183dd46da2f9634f7b691bc441a5b54d5343b7');
INSERT INTO "audit" VALUES(12,1.79851985812265276901e+09,'call','owner','524531c8c842','fs_read','/tmp/example/work/1.txt','allowed','','',0,'{"by": "default", "hash": "37451e44014b9ce7", "identity": "built_in/builtin/fs_read"}','4fd0202cbfce8364d9985ee937d571c0bc308f6793e50a8b2bfc58221e91eef8');
INSERT INTO "audit" VALUES(13,1.79851985812415981289e+09,'outcome','owner','524531c8c842','','','','ok','',12,'{}','c1d2a7cfef97da7b050cd7c75177d46e3dc930836e5569035ef0f6e63c0f29f1');
INSERT INTO "audit" VALUES(14,1.79851985813016581531e+09,'call','owner','524531c8c842','fs_write','/tmp/example/work/copy-1.txt','allowed','','aa2c230792',0,'{"by": "grant", "hash": "5d340d5ef810e6f3", "identity": "built_in/builtin/fs_write"}','dcf4160adf6479e01ca58744b6f5ba99094705d0cae70e784298787d6b26cbec');
INSERT INTO "audit" VALUES(15,1.79851985813369226454e+09,'outcome','owner','524531c8c842','','','','ok','',14,'{}','d59565d4040d5052340e1745ec2900246ac26177e4a55d7ad34056b9d12b7a10');
INSERT INTO "audit" VALUES(16,1.79851985814013981814e+09,'call','owner','524531c8c842','fs_read','/tmp/example/work/2.txt','allowed','','',0,'{"by": "default", "hash": "ef8fbeae9fbadfdf", "identity": "built_in/builtin/fs_read"}','34c7ce9124e528fc47f0907bea3769aac807a8722d7eba5b48eb415bdd728c78');
INSERT INTO "audit" VALUES(17,1.798519858141472578e+09,'outcome','owner','524531c8c842','','','','ok','',16,'{}','19e8ddf251e4a32e019aa01919a1a39d81b193ba1c8fbdc0355eace1be355cf4');
INSERT INTO "audit" VALUES(18,1.79851985814646625518e+09,'call','owner','524531c8c842','fs_write','/tmp/example/work/copy-2.txt','allowed','','aa2c230792',0,'{"by": "grant", "hash": "ba5f950d7e372ad3", "identity": "built_in/builtin/fs_write"}','9f64ba91b12c1fe8c69719bd4600695011873bc65b37bdbe48d0d813ae09cf8f');
INSERT INTO "audit" VALUES(19,1798519858.14933,'outcome','owner','524531c8c842','','','','ok','',18,'{}','550ef5a28f57add3b80b69487144cdf0fb3d1d9b612113adf9316578f7b1a7f2');
INSERT INTO "audit" VALUES(20,1.79851985815516066547e+09,'call','owner','524531c8c842','tools_find','tools_find','allowed','','',0,'{"by": "default", "hash": "536ab30ba0f5fa11", "identity": "built_in/builtin/tools_find"}','b3cf7d108464a08f4bfc427b641777abec2352bb03c04018b783992bb11495d1');
INSERT INTO "audit" VALUES(21,1.79851985837675261504e+09,'outcome','owner','524531c8c842','','','','ok','',20,'{}','af9da3c6ba7197e97bc8a4f8b9cb0312caeb254260de34cce8f7e1ee704335bc');
INSERT INTO "audit" VALUES(22,1.79851985838329505923e+09,'call','owner','524531c8c842','widget_create','widget_create','allowed','','',0,'{"by": "default", "hash": "bd4ffeea4632075e", "identity": "built_in/builtin/widget_create"}','e1ef4e0b3d93a642817b455fa9abf1f896d6f990f176e0b81b8a9de4c6a8ca7f');
INSERT INTO "audit" VALUES(23,1.79851985840265417098e+09,'outcome','owner','524531c8c842','','','','ok','',22,'{}','27069467a8f17f4162a5413d6a6156dcf98c3db7013f63f2e82b2f6596bbf045');
INSERT INTO "audit" VALUES(24,1.79851986091243791583e+09,'vault_read','scrubber','','','token','allowed','','',0,'{"fingerprint": "3b47415c9dbf4cc5"}','ebfce9c3cd43c724aaa51222a583f76f0363b6bc7fc34513057b62b8738a08a6');
INSERT INTO "audit" VALUES(25,1.79851986180126500124e+09,'vault_read','scrubber','','','token','allowed','','',0,'{"fingerprint": "3b47415c9dbf4cc5"}','573f0cc86822435e16e60061b376c9819df60c0abeff19a41311aff321c2d81e');
INSERT INTO "audit" VALUES(26,1.79851986263611721998e+09,'vault_read','scrubber','','','token','allowed','','',0,'{"fingerprint": "3b47415c9dbf4cc5"}','1e10f0910214964e1f024344d4a5d527517bbe9cf6fa2bfbbc3393aaa8a0f1be');
INSERT INTO "audit" VALUES(27,1.79851986348338627815e+09,'vault_read','scrubber','','','token','allowed','','',0,'{"fingerprint": "3b47415c9dbf4cc5"}','e4a4387ff4cd1ac01b3eefca76803771a42d7035e71cfa7af6334142ce4dbf7a');
INSERT INTO "audit" VALUES(28,1.79851986510247015957e+09,'mcp_add','owner','','','time','','','',0,'{}','009b857ea8d26dd4843f29c1ad4ef4112545a909eafe677f73d283083a1953f0');
INSERT INTO "audit" VALUES(29,1.79851986812867736817e+09,'web_add','owner','','','shelf','','','',0,'{}','95cc0f2e890811a4e04d94bf36037b915ab46f573d113ca7e2cf60f4f3b82823');
INSERT INTO "audit" VALUES(30,1.79851986886198377609e+09,'vault_read','scrubber','','','token','allowed','','',0,'{"fingerprint": "3b47415c9dbf4cc5"}','c8e532e48ea787ab1300ae24dbfab3078e439a3fe504cff067d3ce233481e8b7');
INSERT INTO "audit" VALUES(31,1.79851986960880565647e+09,'vault_read','scrubber','','','token','allowed','','',0,'{"fingerprint": "3b47415c9dbf4cc5"}','103f302cb328fb826f47dfdbd04738a0e2d350d4113bd361b1384d61c791309c');
INSERT INTO "audit" VALUES(32,1.79851986967253518103e+09,'call','owner','6f841289c7db','fs_write','/tmp/example/work/greeting.txt','allowed','','aa2c230792',0,'{"by": "grant", "hash": "0fe9d26d1700513c", "identity": "built_in/builtin/fs_write"}','fb61ee6238a20b1d1b09b3a287316fb4b8e4b7db1f42108f485e0b7fb6fcb4f2');
INSERT INTO "audit" VALUES(33,1.7985198696811203956e+09,'outcome','owner','6f841289c7db','','','','ok','',32,'{}','18094190d284676d98a4ca9b0ac96093a446f151f3c6f44b33c93db7007fc5a1');
INSERT INTO "audit" VALUES(34,1.79851987050726675985e+09,'vault_read','scrubber','','','token','allowed','','',0,'{"fingerprint": "3b47415c9dbf4cc5"}','a80db6f535853889248889779c79de70cf7593138e5395e376b22e60be2d47f9');
INSERT INTO "audit" VALUES(35,1.79851988018049192431e+09,'vault_read','scrubber','','','token','allowed','','',0,'{"fingerprint": "3b47415c9dbf4cc5"}','93f0bd9632567afec90fdef463d8cd7a276a5730bdd0c5bd58a382976522d3b2');
CREATE TABLE browsers (
	cookie TEXT NOT NULL, 
	csrf TEXT NOT NULL, 
	expires DOUBLE NOT NULL, 
	PRIMARY KEY (cookie)
);
CREATE TABLE events (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	session TEXT NOT NULL, 
	time DOUBLE NOT NULL, 
	type TEXT NOT NULL, 
	ref TEXT, 
	tool TEXT, 
	data TEXT NOT NULL
);
INSERT INTO "events" VALUES(1,'524531c8c842',1.79851985798915910714e+09,'Noted',NULL,NULL,'{"topic":"workspace","text":"0.txt\n1.txt\n2.txt\ngreet.yaml\nnotes.txt\nshelf.json"}');
INSERT INTO "events" VALUES(2,'524531c8c842',1.79851985799032187463e+09,'UserSaid',NULL,NULL,'{"text":"Copy the pages. I live in Porto.","images":[]}');
INSERT INTO "events" VALUES(3,'524531c8c842',1.79851985807071304318e+09,'ToolsOffered',NULL,NULL,'{"names":["fs_read","fs_write","fs_edit","shell_execute","tools_find"]}');
INSERT INTO "events" VALUES(4,'524531c8c842',1.7985198580776240825e+09,'ModelSaid',NULL,NULL,'{"model":"small","text":"","calls":[{"id":"call_1_0","name":"fs_read","arguments":{"path":"0.txt"},"repairs":[]}],"reasoning":"","opaque":null,"usage":{"input_tokens":543,"output_tokens":5,"cached_tokens":0,"cost":0.0}}');
INSERT INTO "events" VALUES(5,'524531c8c842',1.7985198580921342373e+09,'CallFinished','gp5CZvV59','fs_read','{"call_id":"call_1_0","ref":"gp5CZvV59","tool":"fs_read","arguments":{"path":"0.txt"},"status":"ok","output":"Page number 0","origin":"builtin","effect":"read","details":{},"images":[],"outside":false,"repairs":[],"parent":""}');
INSERT INTO "events" VALUES(6,'524531c8c842',1.79851985809593319888e+09,'ModelSaid',NULL,NULL,'{"model":"small","text":"","calls":[{"id":"call_2_0","name":"fs_write","arguments":{"path":"copy-0.txt","content":"Page number 0"},"repairs":[]}],"reasoning":"","opaque":null,"usage":{"input_tokens":602,"output_tokens":5,"cached_tokens":0,"cost":0.0}}');
INSERT INTO "events" VALUES(7,'524531c8c842',1.79851985811688280109e+09,'CallFinished','mAQt6mp40','fs_write','{"call_id":"call_2_0","ref":"mAQt6mp40","tool":"fs_write","arguments":{"path":"copy-0.txt","content":"Page number 0"},"status":"ok","output":"Wrote 13 bytes to copy-0.txt.","origin":"builtin","effect":"write","details":{"diff":"--- /dev/null\n+++ b/copy-0.txt\n@@ -0,0 +1 @@\n+Page number 0\n\\ No newline at end of file\n"},"images":[],"outside":false,"repairs":[],"parent":""}');
INSERT INTO "events" VALUES(8,'524531c8c842',1.79851985812124967579e+09,'ModelSaid',NULL,NULL,'{"model":"small","text":"","calls":[{"id":"call_3_0","name":"fs_read","arguments":{"path":"1.txt"},"repairs":[]}],"reasoning":"","opaque":null,"usage":{"input_tokens":675,"output_tokens":5,"cached_tokens":0,"cost":0.0}}');
INSERT INTO "events" VALUES(9,'524531c8c842',1.7985198581244213581e+09,'CallFinished','SY2VSOXjr','fs_read','{"call_id":"call_3_0","ref":"SY2VSOXjr","tool":"fs_read","arguments":{"path":"1.txt"},"status":"ok","output":"Page number 1","origin":"builtin","effect":"read","details":{},"images":[],"outside":false,"repairs":[],"parent":""}');
INSERT INTO "events" VALUES(10,'524531c8c842',1.79851985812828016279e+09,'ModelSaid',NULL,NULL,'{"model":"small","text":"","calls":[{"id":"call_4_0","name":"fs_write","arguments":{"path":"copy-1.txt","content":"Page number 1"},"repairs":[]}],"reasoning":"","opaque":null,"usage":{"input_tokens":734,"output_tokens":5,"cached_tokens":0,"cost":0.0}}');
INSERT INTO "events" VALUES(11,'524531c8c842',1.79851985813528704644e+09,'CallFinished','gNa7zmuIw','fs_write','{"call_id":"call_4_0","ref":"gNa7zmuIw","tool":"fs_write","arguments":{"path":"copy-1.txt","content":"Page number 1"},"status":"ok","output":"Wrote 13 bytes to copy-1.txt.","origin":"builtin","effect":"write","details":{"diff":"--- /dev/null\n+++ b/copy-1.txt\n@@ -0,0 +1 @@\n+Page number 1\n\\ No newline at end of file\n"},"images":[],"outside":false,"repairs":[],"parent":""}');
INSERT INTO "events" VALUES(12,'524531c8c842',1.79851985813894176477e+09,'ModelSaid',NULL,NULL,'{"model":"small","text":"","calls":[{"id":"call_5_0","name":"fs_read","arguments":{"path":"2.txt"},"repairs":[]}],"reasoning":"","opaque":null,"usage":{"input_tokens":807,"output_tokens":5,"cached_tokens":0,"cost":0.0}}');
INSERT INTO "events" VALUES(13,'524531c8c842',1.79851985814172697069e+09,'CallFinished','U083YJLJu','fs_read','{"call_id":"call_5_0","ref":"U083YJLJu","tool":"fs_read","arguments":{"path":"2.txt"},"status":"ok","output":"Page number 2","origin":"builtin","effect":"read","details":{},"images":[],"outside":false,"repairs":[],"parent":""}');
INSERT INTO "events" VALUES(14,'524531c8c842',1.79851985814494776724e+09,'ModelSaid',NULL,NULL,'{"model":"small","text":"","calls":[{"id":"call_6_0","name":"fs_write","arguments":{"path":"copy-2.txt","content":"Page number 2"},"repairs":[]}],"reasoning":"","opaque":null,"usage":{"input_tokens":866,"output_tokens":5,"cached_tokens":0,"cost":0.0}}');
INSERT INTO "events" VALUES(15,'524531c8c842',1.79851985815085458749e+09,'CallFinished','MTTvFHEfD','fs_write','{"call_id":"call_6_0","ref":"MTTvFHEfD","tool":"fs_write","arguments":{"path":"copy-2.txt","content":"Page number 2"},"status":"ok","output":"Wrote 13 bytes to copy-2.txt.","origin":"builtin","effect":"write","details":{"diff":"--- /dev/null\n+++ b/copy-2.txt\n@@ -0,0 +1 @@\n+Page number 2\n\\ No newline at end of file\n"},"images":[],"outside":false,"repairs":[],"parent":""}');
INSERT INTO "events" VALUES(16,'524531c8c842',1.79851985815413522714e+09,'ModelSaid',NULL,NULL,'{"model":"small","text":"","calls":[{"id":"call_7_0","name":"tools_find","arguments":{"query":"widget_create"},"repairs":[]}],"reasoning":"","opaque":null,"usage":{"input_tokens":939,"output_tokens":5,"cached_tokens":0,"cost":0.0}}');
INSERT INTO "events" VALUES(17,'524531c8c842',1.79851985837713527682e+09,'CallFinished','FqZeen9rq','tools_find','{"call_id":"call_7_0","ref":"FqZeen9rq","tool":"tools_find","arguments":{"query":"widget_create"},"status":"ok","output":"widget_create(name?: str, spec: {kind: \"markdown\"|\"table\"|\"chart\"|\"metric\"|\"form\"|\"button\", props: object}, follows?: str)  # Show the user a widget: a table, a chart, a metric, a Markdown note, a form or a button.\nworkspace_create(name?: str, widget_ids: (int|str)[])  # Group widgets, by id or name, into a named dashboard.\nworkspace_apply(name: str)  # Switch the user''s dashboard to a workspace of widgets.\nfs_write(path: str, content: str)  # Create or overwrite a file.\ngit_commit(message: str, paths?: str[], new_branch?: str)  # Stage changes and commit them to git, after running the project''s tests and hooks.","origin":"builtin","effect":"read","details":{"tools":["widget_create","workspace_create","workspace_apply","fs_write","git_commit"]},"images":[],"outside":false,"repairs":[],"parent":""}');
INSERT INTO "events" VALUES(18,'524531c8c842',1.79851985837756013866e+09,'ToolsOffered',NULL,NULL,'{"names":["fs_read","fs_write","fs_edit","shell_execute","tools_find","widget_create","workspace_create","workspace_apply","git_commit"]}');
INSERT INTO "events" VALUES(19,'524531c8c842',1.79851985838196706769e+09,'ModelSaid',NULL,NULL,'{"model":"small","text":"","calls":[{"id":"call_8_0","name":"widget_create","arguments":{"name":"done","spec":{"kind":"markdown","props":{"text":"Copied."}}},"repairs":[]}],"reasoning":"","opaque":null,"usage":{"input_tokens":1677,"output_tokens":5,"cached_tokens":0,"cost":0.0}}');
INSERT INTO "events" VALUES(20,'524531c8c842',1.79851985840300822262e+09,'CallFinished','OpIkaSWoD','widget_create','{"call_id":"call_8_0","ref":"OpIkaSWoD","tool":"widget_create","arguments":{"name":"done","spec":{"kind":"markdown","props":{"text":"Copied."}}},"status":"ok","output":"The user now sees widget 1, \"done\".","origin":"builtin","effect":"write","details":{"id":1,"widgets":[1],"plain":"done\nCopied."},"images":[],"outside":false,"repairs":[],"parent":""}');
INSERT INTO "events" VALUES(21,'524531c8c842',1.7985198584800641537e+09,'ModelSaid',NULL,NULL,'{"model":"small","text":"All three are copied, pr\u00e8s du caf\u00e9.","calls":[],"reasoning":"","opaque":null,"usage":{"input_tokens":1760,"output_tokens":5,"cached_tokens":0,"cost":0.0}}');
INSERT INTO "events" VALUES(22,'524531c8c842',1.79851985848037719721e+09,'TurnEnded',NULL,NULL,'{"ending":"answered","reason":""}');
INSERT INTO "events" VALUES(23,'6f841289c7db',1.79851986968359899522e+09,'CallFinished','JE2TS3yqh','fs_write','{"call_id":"6xXm6rLlV","ref":"JE2TS3yqh","tool":"fs_write","arguments":{"path":"greeting.txt","content":"Hello, world"},"status":"ok","output":"Wrote 12 bytes to greeting.txt.","origin":"builtin","effect":"write","details":{"diff":"--- /dev/null\n+++ b/greeting.txt\n@@ -0,0 +1 @@\n+Hello, world\n\\ No newline at end of file\n"},"images":[],"outside":false,"repairs":[],"parent":""}');
CREATE TABLE grants (
	id TEXT NOT NULL, 
	rule TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	session TEXT NOT NULL, 
	parent TEXT NOT NULL, 
	created DOUBLE NOT NULL, 
	expires DOUBLE, 
	uses_left INTEGER, 
	rate_limit INTEGER, 
	rate_window DOUBLE, 
	revoked DOUBLE, 
	tool TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "grants" VALUES('0636113013','{"tool": "shell_execute", "identity": "built_in/builtin/shell_execute", "kind": null, "targets": ["make*"], "workspace": "", "max_bytes": null, "methods": [], "network": true, "labels": [], "hosts": []}','owner','','',1.79851985541581296922e+09,NULL,NULL,NULL,NULL,1.79851985606639456745e+09,'shell_execute');
INSERT INTO "grants" VALUES('aa2c230792','{"tool": "fs_write", "identity": "built_in/builtin/fs_write", "kind": null, "targets": [], "workspace": "", "max_bytes": null, "methods": [], "network": true, "labels": [], "hosts": []}','owner','','',1.7985198570154037475e+09,NULL,96,NULL,NULL,NULL,'fs_write');
CREATE TABLE macro_calls (
	place INTEGER NOT NULL, 
	session TEXT NOT NULL, 
	trail TEXT NOT NULL, 
	steps TEXT NOT NULL, 
	held TEXT NOT NULL, 
	PRIMARY KEY (place)
);
INSERT INTO "macro_calls" VALUES(1,'524531c8c842','fbec1fafg','5 1 0b548b0f=9f499236','4c291fe8 25cbfc4f 9f499236');
INSERT INTO "macro_calls" VALUES(2,'524531c8c842','e8b78b83gfbec1fafg','7 1 0b548b0f=d1d45803 fec530a9=4c291fe8 fec530a9~1|5 1 0b548b0f=9f499236','4c291fe8 d1d45803 25cbfc4f ff4c9647');
INSERT INTO "macro_calls" VALUES(3,'524531c8c842','fbec1fafge8b78b83gfbec1fafg','9 1 0b548b0f=54154193|7 1 0b548b0f=d1d45803 fec530a9=4c291fe8 fec530a9~1|5 1 0b548b0f=9f499236','55322ea9 54154193 25cbfc4f');
INSERT INTO "macro_calls" VALUES(4,'524531c8c842','e8b78b83gfbec1fafge8b78b83gfbec1fafg','11 1 0b548b0f=1a888ba6 fec530a9=55322ea9 fec530a9~1|9 1 0b548b0f=54154193|7 1 0b548b0f=d1d45803 fec530a9=4c291fe8 fec530a9~1|5 1 0b548b0f=9f499236','593b9df3 55322ea9 1a888ba6 25cbfc4f');
INSERT INTO "macro_calls" VALUES(5,'524531c8c842','fbec1fafge8b78b83gfbec1fafge8b78b83gfbec1fafg','13 1 0b548b0f=d281333d|11 1 0b548b0f=1a888ba6 fec530a9=55322ea9 fec530a9~1|9 1 0b548b0f=54154193|7 1 0b548b0f=d1d45803 fec530a9=4c291fe8 fec530a9~1|5 1 0b548b0f=9f499236','25cbfc4f 7e1f7d6a d281333d');
INSERT INTO "macro_calls" VALUES(6,'524531c8c842','e8b78b83gfbec1fafge8b78b83gfbec1fafge8b78b83gfbec1fafg','15 1 0b548b0f=9c1cf908 fec530a9=7e1f7d6a fec530a9~1|13 1 0b548b0f=d281333d|11 1 0b548b0f=1a888ba6 fec530a9=55322ea9 fec530a9~1|9 1 0b548b0f=54154193|7 1 0b548b0f=d1d45803 fec530a9=4c291fe8 fec530a9~1|5 1 0b548b0f=9f499236','9c1cf908 25cbfc4f 68d3876e 7e1f7d6a');
INSERT INTO "macro_calls" VALUES(7,'524531c8c842','7b5913f3ge8b78b83gfbec1fafge8b78b83gfbec1fafge8b78b83gfbec1fafg','20 1 5e237e06=7bf20b6a c00e173e=fd77247c|15 1 0b548b0f=9c1cf908 fec530a9=7e1f7d6a fec530a9~1|13 1 0b548b0f=d281333d|11 1 0b548b0f=1a888ba6 fec530a9=55322ea9 fec530a9~1|9 1 0b548b0f=54154193|7 1 0b548b0f=d1d45803 fec530a9=4c291fe8 fec530a9~1|5 1 0b548b0f=9f499236','25cbfc4f c5ddee0f 7bf20b6a fd77247c');
CREATE TABLE macro_cursor (
	event BIGINT NOT NULL
);
INSERT INTO "macro_cursor" VALUES(23);
CREATE TABLE macros (
	id TEXT NOT NULL, 
	trail TEXT NOT NULL, 
	status TEXT NOT NULL, 
	events TEXT NOT NULL, 
	successes INTEGER NOT NULL, 
	changed DOUBLE NOT NULL, 
	name TEXT, 
	approved TEXT, 
	PRIMARY KEY (id), 
	UNIQUE (trail)
);
INSERT INTO "macros" VALUES('wc8yql','e8b78b83gfbec1fafg','approved','[[5, 7], [9, 11], [13, 15]]',3,1.79851986007038307192e+09,'back_up','{"description": "Runs fs_read, then fs_write.", "schema": {"type": "object", "properties": {"path": {"type": "string", "description": "path of fs_read"}, "path2": {"type": "string", "description": "path of fs_write"}}, "required": ["path", "path2"]}, "routine": {"name": "back_up", "description": "Runs fs_read, then fs_write.", "parameters": {"path": {"description": "path of fs_read"}, "path2": {"description": "path of fs_write"}}, "steps": [{"id": "step1", "tool": "fs_read", "args": {"path": "{{ path }}"}}, {"id": "step2", "tool": "fs_write", "args": {"path": "{{ path2 }}", "content": "{{ steps.step1.output }}"}}]}, "tools": {"fs_read": "b9b400a7ec13f638", "fs_write": "d650297371eef61b"}}');
CREATE TABLE mcp_servers (
	name TEXT NOT NULL, 
	stamp TEXT NOT NULL, 
	state TEXT NOT NULL, 
	problem TEXT NOT NULL, 
	sign_in TEXT NOT NULL, 
	definition TEXT NOT NULL, 
	listing TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "mcp_servers" VALUES('time','2059e001eed741a6','ok','','{}','{"name": "time", "transport": "stdio", "command": ["mcp-server-time", "--local-timezone", "UTC"], "env": {}, "cwd": "", "added_in": "/tmp/example/work", "url": "", "headers": {}, "oauth": {}, "only": ["*"], "without": [], "start_timeout": 30, "timeout": 60}','{"names": ["get_current_time", "convert_time"], "approved": {"get_current_time": {"name": "get_current_time", "description": "Get current time in a specific timezone", "inputSchema": {"type": "object", "properties": {"timezone": {"description": "IANA timezone name (e.g., ''America/New_York'', ''Europe/London''). Use ''UTC'' as local timezone if no timezone provided by the user.", "type": "string"}}, "required": ["timezone"]}, "annotations": {"readOnlyHint": true}}, "convert_time": {"name": "convert_time", "description": "Convert time between timezones", "inputSchema": {"type": "object", "properties": {"source_timezone": {"description": "Source IANA timezone name (e.g., ''America/New_York'', ''Europe/London''). Use ''UTC'' as local timezone if no source timezone provided by the user.", "type": "string"}, "time": {"description": "Time to convert in 24-hour format (HH:MM)", "type": "string"}, "target_timezone": {"description": "Target IANA timezone name (e.g., ''Asia/Tokyo'', ''America/San_Francisco''). Use ''UTC'' as local timezone if no target timezone provided by the user.", "type": "string"}}, "required": ["source_timezone", "time", "target_timezone"]}, "annotations": {"readOnlyHint": true}}}, "changed": {}, "resources": false, "way": "new", "leading": false}');
CREATE TABLE memory_changes (
	seq INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	time DOUBLE NOT NULL, 
	session TEXT, 
	change TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	node BIGINT NOT NULL, 
	target BIGINT
);
INSERT INTO "memory_changes" VALUES(1,1.79851986080074882504e+09,'524531c8c842','node_added','turn',1,NULL);
INSERT INTO "memory_changes" VALUES(2,1.79851986080695247643e+09,'524531c8c842','node_added','entity',2,NULL);
INSERT INTO "memory_changes" VALUES(3,1.79851986080695247643e+09,'524531c8c842','node_added','entity',3,NULL);
INSERT INTO "memory_changes" VALUES(4,1.79851986080695247643e+09,'524531c8c842','node_added','fact',4,NULL);
INSERT INTO "memory_changes" VALUES(5,1.79851986080786204339e+09,'524531c8c842','edge_added','about',4,2);
INSERT INTO "memory_changes" VALUES(6,1.79851986080786204339e+09,'524531c8c842','edge_added','refers_to',4,3);
INSERT INTO "memory_changes" VALUES(7,1.79851986080786204339e+09,'524531c8c842','edge_added','derives_from',4,1);
INSERT INTO "memory_changes" VALUES(8,1.79851986082465052606e+09,'524531c8c842','node_added','call',5,NULL);
INSERT INTO "memory_changes" VALUES(9,1.79851986082465052606e+09,'524531c8c842','node_added','call',6,NULL);
INSERT INTO "memory_changes" VALUES(10,1.79851986082465052606e+09,'524531c8c842','node_added','call',7,NULL);
INSERT INTO "memory_changes" VALUES(11,1.79851986082465052606e+09,'524531c8c842','node_added','call',8,NULL);
INSERT INTO "memory_changes" VALUES(12,1.79851986082465052606e+09,'524531c8c842','node_added','call',9,NULL);
INSERT INTO "memory_changes" VALUES(13,1.79851986082465052606e+09,'524531c8c842','node_added','call',10,NULL);
INSERT INTO "memory_changes" VALUES(14,1.79851986082465052606e+09,'524531c8c842','node_added','call',11,NULL);
INSERT INTO "memory_changes" VALUES(15,1.79851986082465052606e+09,'524531c8c842','node_added','call',12,NULL);
INSERT INTO "memory_changes" VALUES(16,1.79851986082465052606e+09,'524531c8c842','node_added','turn',13,NULL);
INSERT INTO "memory_changes" VALUES(17,1.79851986082503652571e+09,'524531c8c842','edge_added','follows',6,5);
INSERT INTO "memory_changes" VALUES(18,1.79851986082503652571e+09,'524531c8c842','edge_added','follows',7,6);
INSERT INTO "memory_changes" VALUES(19,1.79851986082503652571e+09,'524531c8c842','edge_added','follows',8,7);
INSERT INTO "memory_changes" VALUES(20,1.79851986082503652571e+09,'524531c8c842','edge_added','follows',9,8);
INSERT INTO "memory_changes" VALUES(21,1.79851986082503652571e+09,'524531c8c842','edge_added','follows',10,9);
INSERT INTO "memory_changes" VALUES(22,1.79851986082503652571e+09,'524531c8c842','edge_added','follows',11,10);
INSERT INTO "memory_changes" VALUES(23,1.79851986082503652571e+09,'524531c8c842','edge_added','follows',12,11);
INSERT INTO "memory_changes" VALUES(24,1.79851986082503652571e+09,'524531c8c842','edge_added','follows',13,1);
INSERT INTO "memory_changes" VALUES(25,1.79851986082906746856e+09,'524531c8c842','node_added','task',14,NULL);
INSERT INTO "memory_changes" VALUES(26,1.7985198608295073509e+09,'524531c8c842','edge_added','derives_from',14,1);
INSERT INTO "memory_changes" VALUES(27,1.79851986083040142061e+09,'524531c8c842','edge_added','part_of',5,14);
INSERT INTO "memory_changes" VALUES(28,1.79851986083040142061e+09,'524531c8c842','edge_added','part_of',6,14);
INSERT INTO "memory_changes" VALUES(29,1.79851986083040142061e+09,'524531c8c842','edge_added','part_of',7,14);
INSERT INTO "memory_changes" VALUES(30,1.79851986083040142061e+09,'524531c8c842','edge_added','part_of',8,14);
INSERT INTO "memory_changes" VALUES(31,1.79851986083040142061e+09,'524531c8c842','edge_added','part_of',9,14);
INSERT INTO "memory_changes" VALUES(32,1.79851986083040142061e+09,'524531c8c842','edge_added','part_of',10,14);
INSERT INTO "memory_changes" VALUES(33,1.79851986083040142061e+09,'524531c8c842','edge_added','part_of',11,14);
INSERT INTO "memory_changes" VALUES(34,1.79851986083040142061e+09,'524531c8c842','edge_added','part_of',12,14);
INSERT INTO "memory_changes" VALUES(35,1.79851986083639907841e+09,NULL,'node_added','grant',15,NULL);
INSERT INTO "memory_changes" VALUES(36,1.79851986083639907841e+09,NULL,'node_added','revocation',16,NULL);
INSERT INTO "memory_changes" VALUES(37,1.79851986083639907841e+09,NULL,'node_added','actor',17,NULL);
INSERT INTO "memory_changes" VALUES(38,1.79851986083639907841e+09,NULL,'node_added','grant',18,NULL);
INSERT INTO "memory_changes" VALUES(39,1.79851986083639907841e+09,'524531c8c842','node_added','use',19,NULL);
INSERT INTO "memory_changes" VALUES(40,1.79851986083639907841e+09,'524531c8c842','node_added','use',20,NULL);
INSERT INTO "memory_changes" VALUES(41,1.79851986083639907841e+09,'524531c8c842','node_added','use',21,NULL);
INSERT INTO "memory_changes" VALUES(42,1.79851986083669018743e+09,NULL,'edge_added','owned_by',15,17);
INSERT INTO "memory_changes" VALUES(43,1.79851986083669018743e+09,NULL,'edge_added','revokes',16,15);
INSERT INTO "memory_changes" VALUES(44,1.79851986083669018743e+09,NULL,'edge_added','owned_by',18,17);
INSERT INTO "memory_changes" VALUES(45,1.79851986083669018743e+09,'524531c8c842','edge_added','used',19,18);
INSERT INTO "memory_changes" VALUES(46,1.79851986083669018743e+09,'524531c8c842','edge_added','used',20,18);
INSERT INTO "memory_changes" VALUES(47,1.79851986083669018743e+09,'524531c8c842','edge_added','used',21,18);
INSERT INTO "memory_changes" VALUES(48,1.79851986083766698836e+09,NULL,'node_revoked','grant',15,NULL);
INSERT INTO "memory_changes" VALUES(49,1.79851986091572666167e+09,NULL,'node_added','entity',22,NULL);
INSERT INTO "memory_changes" VALUES(50,1.79851986091572666167e+09,NULL,'node_added','entity',23,NULL);
INSERT INTO "memory_changes" VALUES(51,1.79851986091572666167e+09,NULL,'node_added','fact',24,NULL);
INSERT INTO "memory_changes" VALUES(52,1.79851986091598582272e+09,NULL,'edge_added','about',24,22);
INSERT INTO "memory_changes" VALUES(53,1.79851986091598582272e+09,NULL,'edge_added','refers_to',24,23);
INSERT INTO "memory_changes" VALUES(54,1.79851986181099319454e+09,NULL,'node_added','entity',25,NULL);
INSERT INTO "memory_changes" VALUES(55,1.79851986181099319454e+09,NULL,'node_added','fact',26,NULL);
INSERT INTO "memory_changes" VALUES(56,1.79851986181201171878e+09,NULL,'edge_added','about',26,22);
INSERT INTO "memory_changes" VALUES(57,1.79851986181201171878e+09,NULL,'edge_added','refers_to',26,25);
INSERT INTO "memory_changes" VALUES(58,1.79851986181811857217e+09,NULL,'node_revoked','fact',24,NULL);
INSERT INTO "memory_changes" VALUES(59,1.79851986182026839255e+09,NULL,'edge_added','ends',26,24);
INSERT INTO "memory_changes" VALUES(60,1.79851986266037511827e+09,NULL,'node_added','entity',27,NULL);
INSERT INTO "memory_changes" VALUES(61,1.79851986266037511827e+09,NULL,'node_added','entity',28,NULL);
INSERT INTO "memory_changes" VALUES(62,1.79851986266037511827e+09,NULL,'node_added','fact',29,NULL);
INSERT INTO "memory_changes" VALUES(63,1.79851986266123151777e+09,NULL,'edge_added','about',29,27);
INSERT INTO "memory_changes" VALUES(64,1.79851986266123151777e+09,NULL,'edge_added','refers_to',29,28);
INSERT INTO "memory_changes" VALUES(65,1.79851986350334429745e+09,NULL,'node_added','entity',30,NULL);
INSERT INTO "memory_changes" VALUES(66,1.79851986350334429745e+09,NULL,'node_added','entity',31,NULL);
INSERT INTO "memory_changes" VALUES(67,1.79851986350334429745e+09,NULL,'node_added','fact',32,NULL);
INSERT INTO "memory_changes" VALUES(68,1.79851986350416564943e+09,NULL,'edge_added','about',32,30);
INSERT INTO "memory_changes" VALUES(69,1.79851986350416564943e+09,NULL,'edge_added','refers_to',32,31);
INSERT INTO "memory_changes" VALUES(70,1.79851986426724743837e+09,NULL,'edge_revoked','about',32,30);
INSERT INTO "memory_changes" VALUES(71,1.79851986426724743837e+09,NULL,'edge_revoked','refers_to',32,31);
INSERT INTO "memory_changes" VALUES(72,1.7985198642694623471e+09,NULL,'node_revoked','fact',32,NULL);
INSERT INTO "memory_changes" VALUES(73,1.79851986427327585225e+09,NULL,'node_revoked','entity',30,NULL);
INSERT INTO "memory_changes" VALUES(74,1.79851986427327585225e+09,NULL,'node_revoked','entity',31,NULL);
INSERT INTO "memory_changes" VALUES(75,1.79851987519767808915e+09,'6f841289c7db','node_added','call',33,NULL);
INSERT INTO "memory_changes" VALUES(76,1.79851987520444560049e+09,'6f841289c7db','node_added','use',34,NULL);
INSERT INTO "memory_changes" VALUES(77,1.79851987520494699477e+09,'6f841289c7db','edge_added','used',34,18);
CREATE TABLE memory_cursors (
	name TEXT NOT NULL, 
	position BIGINT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "memory_cursors" VALUES('events',23);
INSERT INTO "memory_cursors" VALUES('audit',34);
CREATE TABLE memory_edges (
	source BIGINT NOT NULL, 
	kind TEXT NOT NULL, 
	target BIGINT NOT NULL, 
	PRIMARY KEY (source, kind, target)
)
 WITHOUT ROWID

;
INSERT INTO "memory_edges" VALUES(4,'derives_from',1);
INSERT INTO "memory_edges" VALUES(14,'derives_from',1);
INSERT INTO "memory_edges" VALUES(13,'follows',1);
INSERT INTO "memory_edges" VALUES(4,'about',2);
INSERT INTO "memory_edges" VALUES(4,'refers_to',3);
INSERT INTO "memory_edges" VALUES(6,'follows',5);
INSERT INTO "memory_edges" VALUES(7,'follows',6);
INSERT INTO "memory_edges" VALUES(8,'follows',7);
INSERT INTO "memory_edges" VALUES(9,'follows',8);
INSERT INTO "memory_edges" VALUES(10,'follows',9);
INSERT INTO "memory_edges" VALUES(11,'follows',10);
INSERT INTO "memory_edges" VALUES(12,'follows',11);
INSERT INTO "memory_edges" VALUES(5,'part_of',14);
INSERT INTO "memory_edges" VALUES(6,'part_of',14);
INSERT INTO "memory_edges" VALUES(7,'part_of',14);
INSERT INTO "memory_edges" VALUES(8,'part_of',14);
INSERT INTO "memory_edges" VALUES(9,'part_of',14);
INSERT INTO "memory_edges" VALUES(10,'part_of',14);
INSERT INTO "memory_edges" VALUES(11,'part_of',14);
INSERT INTO "memory_edges" VALUES(12,'part_of',14);
INSERT INTO "memory_edges" VALUES(16,'revokes',15);
INSERT INTO "memory_edges" VALUES(15,'owned_by',17);
INSERT INTO "memory_edges" VALUES(18,'owned_by',17);
INSERT INTO "memory_edges" VALUES(19,'used',18);
INSERT INTO "memory_edges" VALUES(20,'used',18);
INSERT INTO "memory_edges" VALUES(21,'used',18);
INSERT INTO "memory_edges" VALUES(34,'used',18);
INSERT INTO "memory_edges" VALUES(24,'about',22);
INSERT INTO "memory_edges" VALUES(26,'about',22);
INSERT INTO "memory_edges" VALUES(24,'refers_to',23);
INSERT INTO "memory_edges" VALUES(26,'ends',24);
INSERT INTO "memory_edges" VALUES(26,'refers_to',25);
INSERT INTO "memory_edges" VALUES(29,'about',27);
INSERT INTO "memory_edges" VALUES(29,'refers_to',28);
CREATE TABLE memory_nodes (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	"key" TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	text TEXT NOT NULL, 
	time DOUBLE NOT NULL, 
	ended DOUBLE, 
	learned DOUBLE NOT NULL, 
	revised DOUBLE NOT NULL, 
	owner TEXT NOT NULL, 
	workspace TEXT NOT NULL, 
	speaker TEXT NOT NULL, 
	thread TEXT, 
	slot TEXT, 
	session TEXT, 
	event BIGINT, 
	outside BOOLEAN NOT NULL, 
	status TEXT NOT NULL, 
	data JSON NOT NULL, 
	UNIQUE ("key")
);
INSERT INTO "memory_nodes" VALUES(1,'48e10c7f29ad1259','turn','Copy the pages. I live in Porto.',1.79851985799032187463e+09,NULL,1.79851986079615426064e+09,0.0,'me','/tmp/example/work','the user','turns of 524531c8c842',NULL,'524531c8c842',2,0,'','{}');
INSERT INTO "memory_nodes" VALUES(2,'35eee2f123e8be29','entity','the user',1.79851985799032187463e+09,NULL,1.79851986080496025087e+09,0.0,'me','','',NULL,NULL,'524531c8c842',NULL,0,'','{}');
INSERT INTO "memory_nodes" VALUES(3,'d722fb35251dd02d','entity','Porto',1.79851985799032187463e+09,NULL,1.79851986080496025087e+09,0.0,'me','','',NULL,NULL,'524531c8c842',NULL,0,'','{}');
INSERT INTO "memory_nodes" VALUES(4,'a32c05c5039b450d','fact','I live in Porto',1.79851985799032187463e+09,NULL,1.79851986080496025087e+09,0.0,'me','','',NULL,'381833618ee18e0c','524531c8c842',2,0,'','{"subject": "the user", "relation": "lives in", "value": "Porto", "mode": "replaces", "quoted": true, "cues": "city town home country based located", "corrects": false}');
INSERT INTO "memory_nodes" VALUES(5,'15e0029f6e4edd69','call','fs_read 0.txt: ok',1.7985198580921342373e+09,NULL,1.79851986081741714476e+09,0.0,'me','/tmp/example/work','','calls of 524531c8c842',NULL,'524531c8c842',5,0,'','{"tool": "fs_read", "outcome": "ok"}');
INSERT INTO "memory_nodes" VALUES(6,'3f42ba5fb2f3d59f','call','fs_write copy-0.txt: ok',1.79851985811688280109e+09,NULL,1.79851986081741714476e+09,0.0,'me','/tmp/example/work','','calls of 524531c8c842',NULL,'524531c8c842',7,0,'','{"tool": "fs_write", "outcome": "ok"}');
INSERT INTO "memory_nodes" VALUES(7,'23fd3c4db509b345','call','fs_read 1.txt: ok',1.7985198581244213581e+09,NULL,1.79851986081741714476e+09,0.0,'me','/tmp/example/work','','calls of 524531c8c842',NULL,'524531c8c842',9,0,'','{"tool": "fs_read", "outcome": "ok"}');
INSERT INTO "memory_nodes" VALUES(8,'a55e6838ddccea24','call','fs_write copy-1.txt: ok',1.79851985813528704644e+09,NULL,1.79851986081741714476e+09,0.0,'me','/tmp/example/work','','calls of 524531c8c842',NULL,'524531c8c842',11,0,'','{"tool": "fs_write", "outcome": "ok"}');
INSERT INTO "memory_nodes" VALUES(9,'6b37abdb4303abff','call','fs_read 2.txt: ok',1.79851985814172697069e+09,NULL,1.79851986081741714476e+09,0.0,'me','/tmp/example/work','','calls of 524531c8c842',NULL,'524531c8c842',13,0,'','{"tool": "fs_read", "outcome": "ok"}');
INSERT INTO "memory_nodes" VALUES(10,'0a0cdb603c06da94','call','fs_write copy-2.txt: ok',1.79851985815085458749e+09,NULL,1.79851986081741714476e+09,0.0,'me','/tmp/example/work','','calls of 524531c8c842',NULL,'524531c8c842',15,0,'','{"tool": "fs_write", "outcome": "ok"}');
INSERT INTO "memory_nodes" VALUES(11,'cc7e2c8a16a74549','call','tools_find widget_create: ok',1.79851985837713527682e+09,NULL,1.79851986081741714476e+09,0.0,'me','/tmp/example/work','','calls of 524531c8c842',NULL,'524531c8c842',17,0,'','{"tool": "tools_find", "outcome": "ok"}');
INSERT INTO "memory_nodes" VALUES(12,'de01d664d3622edf','call','widget_create done: ok',1.79851985840300822262e+09,NULL,1.79851986081741714476e+09,0.0,'me','/tmp/example/work','','calls of 524531c8c842',NULL,'524531c8c842',20,0,'','{"tool": "widget_create", "outcome": "ok"}');
INSERT INTO "memory_nodes" VALUES(13,'5b654040bd1aacd9','turn','All three are copied, près du café.',1.7985198584800641537e+09,NULL,1.79851986081741714476e+09,0.0,'me','/tmp/example/work','assistant','turns of 524531c8c842',NULL,'524531c8c842',21,0,'','{}');
INSERT INTO "memory_nodes" VALUES(14,'34e60ae7f558411d','task','Copy the pages. I live in Porto. (answered after 8 calls, 0 of them failed)',1.79851985848037719721e+09,NULL,1.798519860828202486e+09,0.0,'me','/tmp/example/work','',NULL,NULL,'524531c8c842',22,0,'answered','{}');
INSERT INTO "memory_nodes" VALUES(15,'bc365244f7355d8b','grant','grant 0636113013: shell_execute:make*',1.798519855416791439e+09,1.79851985613649654385e+09,1.79851986083512449263e+09,0.0,'me','','',NULL,NULL,NULL,NULL,0,'revoked','{"seq": 3}');
INSERT INTO "memory_nodes" VALUES(16,'ddb4944708aab245','revocation','owner revoked grant 0636113013',1.79851985613649654385e+09,NULL,1.79851986083512449263e+09,0.0,'me','','',NULL,NULL,NULL,NULL,0,'','{"seq": 4}');
INSERT INTO "memory_nodes" VALUES(17,'f634fd92fede5b62','actor','owner',1.798519855416791439e+09,NULL,1.79851986083512449263e+09,0.0,'me','','',NULL,NULL,NULL,NULL,0,'','{"seq": 3}');
INSERT INTO "memory_nodes" VALUES(18,'b9ecf547dfa027fc','grant','grant aa2c230792: fs_write',1.79851985701683044437e+09,NULL,1.79851986083512449263e+09,0.0,'me','','',NULL,NULL,NULL,NULL,0,'','{"seq": 6}');
INSERT INTO "memory_nodes" VALUES(19,'f14fd15da9ab115d','use','fs_write used grant aa2c230792',1.7985198581046431065e+09,NULL,1.79851986083512449263e+09,0.0,'me','','',NULL,NULL,'524531c8c842',NULL,0,'','{"seq": 10}');
INSERT INTO "memory_nodes" VALUES(20,'f33fd643fe0af32c','use','fs_write used grant aa2c230792',1.79851985813016581531e+09,NULL,1.79851986083512449263e+09,0.0,'me','','',NULL,NULL,'524531c8c842',NULL,0,'','{"seq": 14}');
INSERT INTO "memory_nodes" VALUES(21,'20beb6ad8661859e','use','fs_write used grant aa2c230792',1.79851985814646625518e+09,NULL,1.79851986083512449263e+09,0.0,'me','','',NULL,NULL,'524531c8c842',NULL,0,'','{"seq": 18}');
INSERT INTO "memory_nodes" VALUES(22,'b88cd300ebce4ec3','entity','Example Ltd',1577836800.0,NULL,1.79851986091460847852e+09,0.0,'me','','',NULL,NULL,NULL,NULL,0,'','{}');
INSERT INTO "memory_nodes" VALUES(23,'2c3f9d8de59b718f','entity','Lisbon',1577836800.0,NULL,1.79851986091460847852e+09,0.0,'me','','',NULL,NULL,NULL,NULL,0,'','{}');
INSERT INTO "memory_nodes" VALUES(24,'8470d25e9aaeddc1','fact','Example Ltd is based in Lisbon',1577836800.0,1717200000.0,1.79851986091460847852e+09,0.0,'me','','',NULL,'45a10cdbca2948a3',NULL,NULL,0,'','{"subject": "Example Ltd", "relation": "is based in", "value": "Lisbon", "mode": "replaces", "naive": false}');
INSERT INTO "memory_nodes" VALUES(25,'b8bbf35aa75d1974','entity','Braga',1717200000.0,NULL,1.798519861803579092e+09,0.0,'me','','',NULL,NULL,NULL,NULL,0,'','{}');
INSERT INTO "memory_nodes" VALUES(26,'976726578920966e','fact','Example Ltd is based in Braga',1717200000.0,NULL,1.798519861803579092e+09,0.0,'me','','',NULL,'45a10cdbca2948a3',NULL,NULL,0,'','{"subject": "Example Ltd", "relation": "is based in", "value": "Braga", "mode": "replaces", "naive": false}');
INSERT INTO "memory_nodes" VALUES(27,'675a279df12e8dbe','entity','boiler',1.79851986265321683888e+09,NULL,1.79851986265728211403e+09,0.0,'me','','',NULL,NULL,NULL,NULL,0,'','{}');
INSERT INTO "memory_nodes" VALUES(28,'491a66ffe9307883','entity','serviced each October',1.79851986265321683888e+09,NULL,1.79851986265728211403e+09,0.0,'me','','',NULL,NULL,NULL,NULL,0,'','{}');
INSERT INTO "memory_nodes" VALUES(29,'e52a9fa86998756d','fact','The boiler is serviced each October',1.79851986265321683888e+09,NULL,1.79851986265728211403e+09,0.0,'me','','',NULL,'bbfb65477087ce83',NULL,NULL,0,'','{"subject": "boiler", "relation": "is", "value": "serviced each October", "mode": "replaces", "cues": ""}');
INSERT INTO "memory_nodes" VALUES(33,'4e81f9aeff5e43aa','call','fs_write greeting.txt: ok',1.79851986968359899522e+09,NULL,1.79851987519307279588e+09,0.0,'me','/tmp/example/work','','calls of 6f841289c7db',NULL,'6f841289c7db',23,0,'','{"tool": "fs_write", "outcome": "ok"}');
INSERT INTO "memory_nodes" VALUES(34,'0303959e9ebe071a','use','fs_write used grant aa2c230792',1.79851986967253518103e+09,NULL,1.79851987520366764063e+09,0.0,'me','','',NULL,NULL,'6f841289c7db',NULL,0,'','{"seq": 32}');
CREATE TABLE memory_postings (
	term BIGINT NOT NULL, 
	node BIGINT NOT NULL, 
	weight SMALLINT NOT NULL, 
	PRIMARY KEY (term, node)
)
 WITHOUT ROWID

;
INSERT INTO "memory_postings" VALUES(-8480122788210508895,7,126);
INSERT INTO "memory_postings" VALUES(-8480122788210508895,8,124);
INSERT INTO "memory_postings" VALUES(-8384371360988407101,5,126);
INSERT INTO "memory_postings" VALUES(-8384371360988407101,6,124);
INSERT INTO "memory_postings" VALUES(-8384371360988407101,7,126);
INSERT INTO "memory_postings" VALUES(-8384371360988407101,8,124);
INSERT INTO "memory_postings" VALUES(-8384371360988407101,9,126);
INSERT INTO "memory_postings" VALUES(-8384371360988407101,10,124);
INSERT INTO "memory_postings" VALUES(-8384371360988407101,33,126);
INSERT INTO "memory_postings" VALUES(-8058682628375557784,26,128);
INSERT INTO "memory_postings" VALUES(-7955475760854377474,11,126);
INSERT INTO "memory_postings" VALUES(-7955475760854377474,12,128);
INSERT INTO "memory_postings" VALUES(-6219003132136039148,11,126);
INSERT INTO "memory_postings" VALUES(-5593942037077850521,29,130);
INSERT INTO "memory_postings" VALUES(-5465131458755984965,11,126);
INSERT INTO "memory_postings" VALUES(-5465131458755984965,12,128);
INSERT INTO "memory_postings" VALUES(-5330650579088437789,1,128);
INSERT INTO "memory_postings" VALUES(-5330650579088437789,4,133);
INSERT INTO "memory_postings" VALUES(-5330650579088437789,14,118);
INSERT INTO "memory_postings" VALUES(-4729102443153845356,33,126);
INSERT INTO "memory_postings" VALUES(-4222027734140709756,29,130);
INSERT INTO "memory_postings" VALUES(-3331579697965769408,24,128);
INSERT INTO "memory_postings" VALUES(-3331579697965769408,26,128);
INSERT INTO "memory_postings" VALUES(-3331138866406960010,5,126);
INSERT INTO "memory_postings" VALUES(-3331138866406960010,6,124);
INSERT INTO "memory_postings" VALUES(-3331138866406960010,7,126);
INSERT INTO "memory_postings" VALUES(-3331138866406960010,8,124);
INSERT INTO "memory_postings" VALUES(-3331138866406960010,9,126);
INSERT INTO "memory_postings" VALUES(-3331138866406960010,10,124);
INSERT INTO "memory_postings" VALUES(-3331138866406960010,11,126);
INSERT INTO "memory_postings" VALUES(-3331138866406960010,12,128);
INSERT INTO "memory_postings" VALUES(-3331138866406960010,33,126);
INSERT INTO "memory_postings" VALUES(-2910781601814751409,11,126);
INSERT INTO "memory_postings" VALUES(-299227940944694762,13,126);
INSERT INTO "memory_postings" VALUES(-104088929431804805,13,126);
INSERT INTO "memory_postings" VALUES(215574733146701810,14,118);
INSERT INTO "memory_postings" VALUES(1041733111324272300,5,126);
INSERT INTO "memory_postings" VALUES(1041733111324272300,6,124);
INSERT INTO "memory_postings" VALUES(1041733111324272300,7,126);
INSERT INTO "memory_postings" VALUES(1041733111324272300,8,124);
INSERT INTO "memory_postings" VALUES(1041733111324272300,9,126);
INSERT INTO "memory_postings" VALUES(1041733111324272300,10,124);
INSERT INTO "memory_postings" VALUES(1041733111324272300,33,126);
INSERT INTO "memory_postings" VALUES(1293751101365115298,6,124);
INSERT INTO "memory_postings" VALUES(1293751101365115298,8,124);
INSERT INTO "memory_postings" VALUES(1293751101365115298,10,124);
INSERT INTO "memory_postings" VALUES(1293751101365115298,33,126);
INSERT INTO "memory_postings" VALUES(2026641610454816815,12,128);
INSERT INTO "memory_postings" VALUES(2054458215615102482,5,126);
INSERT INTO "memory_postings" VALUES(2054458215615102482,7,126);
INSERT INTO "memory_postings" VALUES(2054458215615102482,9,126);
INSERT INTO "memory_postings" VALUES(2074703057303341853,24,128);
INSERT INTO "memory_postings" VALUES(2074703057303341853,26,128);
INSERT INTO "memory_postings" VALUES(2684015805871871774,4,133);
INSERT INTO "memory_postings" VALUES(2771957939270211869,29,130);
INSERT INTO "memory_postings" VALUES(3892733408884180296,24,128);
INSERT INTO "memory_postings" VALUES(3992438476934087825,1,128);
INSERT INTO "memory_postings" VALUES(3992438476934087825,4,133);
INSERT INTO "memory_postings" VALUES(3992438476934087825,5,126);
INSERT INTO "memory_postings" VALUES(3992438476934087825,6,124);
INSERT INTO "memory_postings" VALUES(3992438476934087825,7,126);
INSERT INTO "memory_postings" VALUES(3992438476934087825,8,124);
INSERT INTO "memory_postings" VALUES(3992438476934087825,9,126);
INSERT INTO "memory_postings" VALUES(3992438476934087825,10,124);
INSERT INTO "memory_postings" VALUES(3992438476934087825,11,126);
INSERT INTO "memory_postings" VALUES(3992438476934087825,12,128);
INSERT INTO "memory_postings" VALUES(3992438476934087825,13,126);
INSERT INTO "memory_postings" VALUES(3992438476934087825,14,118);
INSERT INTO "memory_postings" VALUES(3992438476934087825,24,128);
INSERT INTO "memory_postings" VALUES(3992438476934087825,26,128);
INSERT INTO "memory_postings" VALUES(3992438476934087825,29,130);
INSERT INTO "memory_postings" VALUES(3992438476934087825,33,126);
INSERT INTO "memory_postings" VALUES(4061413887106019425,9,126);
INSERT INTO "memory_postings" VALUES(4061413887106019425,10,124);
INSERT INTO "memory_postings" VALUES(4096406667270670753,13,126);
INSERT INTO "memory_postings" VALUES(5000362294993188835,5,126);
INSERT INTO "memory_postings" VALUES(5000362294993188835,6,124);
INSERT INTO "memory_postings" VALUES(5000362294993188835,14,118);
INSERT INTO "memory_postings" VALUES(5456504347186914331,13,126);
INSERT INTO "memory_postings" VALUES(5654012554485795167,1,128);
INSERT INTO "memory_postings" VALUES(5654012554485795167,4,133);
INSERT INTO "memory_postings" VALUES(5654012554485795167,14,118);
INSERT INTO "memory_postings" VALUES(6958054400551572335,14,118);
INSERT INTO "memory_postings" VALUES(7113368327898264743,4,133);
INSERT INTO "memory_postings" VALUES(7744020408621634739,14,118);
INSERT INTO "memory_postings" VALUES(7772892113044788718,4,133);
INSERT INTO "memory_postings" VALUES(8233924195629028026,4,133);
INSERT INTO "memory_postings" VALUES(8552404293268145985,1,128);
INSERT INTO "memory_postings" VALUES(8552404293268145985,14,118);
INSERT INTO "memory_postings" VALUES(8670748521553430584,4,133);
INSERT INTO "memory_postings" VALUES(8670748521553430584,24,128);
INSERT INTO "memory_postings" VALUES(8670748521553430584,26,128);
INSERT INTO "memory_postings" VALUES(8694732856190746816,14,118);
INSERT INTO "memory_postings" VALUES(8725641087027756500,4,133);
INSERT INTO "memory_postings" VALUES(8801878688738286892,1,128);
INSERT INTO "memory_postings" VALUES(8801878688738286892,6,124);
INSERT INTO "memory_postings" VALUES(8801878688738286892,8,124);
INSERT INTO "memory_postings" VALUES(8801878688738286892,10,124);
INSERT INTO "memory_postings" VALUES(8801878688738286892,13,126);
INSERT INTO "memory_postings" VALUES(8801878688738286892,14,118);
CREATE TABLE memory_tombstones (
	"key" TEXT NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "memory_tombstones" VALUES('b25bf2079f70c32f');
CREATE TABLE memory_vectors (
	node INTEGER NOT NULL, 
	vector BLOB NOT NULL, 
	PRIMARY KEY (node)
);
CREATE TABLE model_quirks (
	model TEXT NOT NULL, 
	quirk TEXT NOT NULL, 
	learned DOUBLE NOT NULL, 
	PRIMARY KEY (model, quirk)
);
CREATE TABLE recipe_carriers (
	id TEXT NOT NULL, 
	host TEXT NOT NULL, 
	alive_until DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE recipe_exposures (
	id INTEGER NOT NULL, 
	run TEXT NOT NULL, 
	content TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE recipe_runs (
	id TEXT NOT NULL, 
	recipe TEXT NOT NULL, 
	version INTEGER NOT NULL, 
	job TEXT NOT NULL, 
	schedule TEXT NOT NULL, 
	status TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	requests TEXT NOT NULL, 
	carrier TEXT NOT NULL, 
	leg INTEGER NOT NULL, 
	created DOUBLE NOT NULL, 
	updated DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "recipe_runs" VALUES('6f841289c7db','greet',1,'{"routine": {"name": "greet", "description": "Write a greeting.", "version": 1, "parameters": {"who": {"default": "world"}}, "steps": [{"tool": "fs_write", "args": {"path": "greeting.txt", "content": "Hello, {{ who }}"}}]}, "values": {"who": "world"}, "workspace": "/tmp/example/work", "rules": [], "called": {}}','','done','','','door-70e07f7ba629',1,1.7985198696137290001e+09,1.79851986968624281883e+09);
CREATE TABLE recipe_schedules (
	id TEXT NOT NULL, 
	job TEXT NOT NULL, 
	cron TEXT NOT NULL, 
	zone TEXT NOT NULL, 
	missed TEXT NOT NULL, 
	due DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "recipe_schedules" VALUES('schedule-6d099f','{"routine": {"name": "greet", "description": "Write a greeting.", "version": 1, "parameters": {"who": {"default": "world"}}, "steps": [{"tool": "fs_write", "args": {"path": "greeting.txt", "content": "Hello, {{ who }}"}}]}, "values": {"who": "world"}, "workspace": "/tmp/example/work", "rules": [], "called": {}}','0 9 * * 1','UTC','once',1799053200.0);
CREATE TABLE recipe_steps (
	run TEXT NOT NULL, 
	step TEXT NOT NULL, 
	status TEXT NOT NULL, 
	content TEXT NOT NULL, 
	time DOUBLE NOT NULL, 
	PRIMARY KEY (run, step)
);
INSERT INTO "recipe_steps" VALUES('6f841289c7db','1','ok','{}',1.7985198696848556996e+09);
CREATE TABLE recipes (
	name TEXT NOT NULL, 
	version INTEGER NOT NULL, 
	current BOOLEAN NOT NULL, 
	routine TEXT NOT NULL, 
	listing TEXT NOT NULL, 
	added DOUBLE NOT NULL, 
	PRIMARY KEY (name, version)
);
INSERT INTO "recipes" VALUES('greet',1,1,'{"name":"greet","description":"Write a greeting.","version":1,"parameters":{"who":{"default":"world"}},"steps":[{"tool":"fs_write","args":{"path":"greeting.txt","content":"Hello, {{ who }}"}}]}','["Write a greeting.", {"type": "object", "properties": {"who": {"type": "string", "default": "world"}}, "required": []}]',1.79851986886887741084e+09);
CREATE TABLE script_runs (
	id TEXT NOT NULL, 
	app TEXT NOT NULL, 
	goal TEXT NOT NULL, 
	script TEXT NOT NULL, 
	variables TEXT NOT NULL, 
	status TEXT NOT NULL, 
	session TEXT NOT NULL, 
	started FLOAT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE sessions (
	id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	title TEXT NOT NULL, 
	workspace TEXT NOT NULL, 
	created DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "sessions" VALUES('524531c8c842','conversation','Copy the pages. I live in Porto.','/tmp/example/work',1.79851985798704338071e+09);
INSERT INTO "sessions" VALUES('6f841289c7db','background','Recipe greet','/tmp/example/work',1.79851986961475753781e+09);
CREATE TABLE spend (
	day TEXT NOT NULL, 
	session TEXT NOT NULL, 
	cost DOUBLE NOT NULL, 
	PRIMARY KEY (day, session)
);
CREATE TABLE stops (
	actor TEXT NOT NULL, 
	PRIMARY KEY (actor)
);
CREATE TABLE tallies (
	"key" TEXT NOT NULL, 
	until DOUBLE NOT NULL
);
CREATE TABLE toggle_password (
	id INTEGER NOT NULL, 
	hash TEXT NOT NULL, 
	failures INTEGER NOT NULL, 
	tried DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE toggles (
	"key" TEXT NOT NULL, 
	state TEXT NOT NULL, 
	cap TEXT NOT NULL, 
	expires DOUBLE, 
	loosened DOUBLE NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "toggles" VALUES('code.auto_commit','permissive','null',NULL,0.0);
CREATE TABLE undo_steps (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	workspace TEXT NOT NULL, 
	session TEXT NOT NULL, 
	turn TEXT NOT NULL, 
	time DOUBLE NOT NULL, 
	size BIGINT NOT NULL, 
	changes TEXT NOT NULL
);
INSERT INTO "undo_steps" VALUES(2,'df79411dd98a801792a136847fa59c9b','524531c8c842','kuuCPCxJw',1.7985198581114497185e+09,0,'{"copy-0.txt": [null, {"kind": "file", "mode": 420, "content": "f15bbf40abb3b2e5d1a56dd30849a93d5d25a765d7b4b555a1f11f0642ebd11c", "size": 13, "stamp": "2148618:1798519858109060157:13"}]}');
INSERT INTO "undo_steps" VALUES(4,'df79411dd98a801792a136847fa59c9b','524531c8c842','kuuCPCxJw',1.79851985813435435298e+09,0,'{"copy-1.txt": [null, {"kind": "file", "mode": 420, "content": "ec9c02af8ef6a91c9eafba053c7a173179d031431bb8c3edeaee89a6f0016654", "size": 13, "stamp": "2148619:1798519858132673355:13"}]}');
INSERT INTO "undo_steps" VALUES(6,'df79411dd98a801792a136847fa59c9b','524531c8c842','kuuCPCxJw',1.79851985814990496638e+09,0,'{"copy-2.txt": [null, {"kind": "file", "mode": 420, "content": "e79773b63bc9b8c495ffe85e22792a29051bf4a921af6edb4a4d2deed59d53ba", "size": 13, "stamp": "2148620:1798519858148322875:13"}]}');
INSERT INTO "undo_steps" VALUES(8,'df79411dd98a801792a136847fa59c9b','6f841289c7db','Wflrt3cVs',1.7985198696818830967e+09,0,'{"greeting.txt": [null, {"kind": "file", "mode": 420, "content": "4ae7c3b6ac0beff671efa8cf57386151c06e58ca53a78d83f36107316cec125f", "size": 12, "stamp": "2148636:1798519869678660036:12"}]}');
CREATE TABLE vault (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	name TEXT NOT NULL, 
	sealed TEXT NOT NULL, 
	hint TEXT NOT NULL, 
	hosts TEXT NOT NULL, 
	updated DOUBLE NOT NULL, 
	UNIQUE (name)
);
INSERT INTO "vault" VALUES(1,'token','gAAAAABrMzwuvsEliDVDcwAxc-0KkxSnMIbMXuch5jSRUpEXPJ4R-EmrUFtbmUZPAtfCcMoeNompf8R9CNnTDfHaD-d-_7n0zYuKO3MRRYFY6jyqe1EjcRE=','…0123','["api.example.org"]',1.79851985470387625695e+09);
CREATE TABLE vault_keys (
	id INTEGER NOT NULL, 
	place TEXT NOT NULL, 
	salt TEXT NOT NULL, 
	sealed TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "vault_keys" VALUES(1,'environment','c05afb2f3fc39e46ea517cd8466e0f93','gAAAAABrMzwuP85zz86cNHx5Mfz5MvTudeW1S8KTchG7KYwUJ2GJsPkVXU975PsHn7jKMj7cdlG_mOrT1W6riKeOg-engzgsvN8JqnhUwf7SVTA_gd-xj0h8DwGorej0kFkQnrZaFtbbJX1rfI7Cq7QdHSZDYtD8it_WEvDF5GxGgSpiOneykp5iNeWy54tJZ1bCdalcAI14jGaACniRHl5KZNr4m3-Hlw==');
CREATE TABLE web_readings (
	site TEXT NOT NULL, 
	location TEXT NOT NULL, 
	stamp TEXT NOT NULL, 
	reading TEXT NOT NULL, 
	PRIMARY KEY (site, location)
);
INSERT INTO "web_readings" VALUES('shelf','/tmp/example/work/shelf.json','6a6dc8efd2d763fd','{"address":{"location":"/tmp/example/work/shelf.json","server":"","tags":[],"paths":[]},"tools":[{"name":"listBooks","kind":"operation","description":"(GET /books)","effect":"read","method":"GET","url":"http://127.0.0.1:8123/books","schema":{"type":"object","properties":{},"additionalProperties":false},"fields":{},"plan":{"slots":{},"body":{},"accept":"application/json, */*;q=0.8","security":[],"defs":[]}}],"definitions":{}}');
CREATE TABLE widget_workspaces (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	name TEXT NOT NULL, 
	widget_ids TEXT NOT NULL, 
	applied BOOLEAN NOT NULL, 
	UNIQUE (name)
);
CREATE TABLE widgets (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	name TEXT NOT NULL, 
	spec TEXT NOT NULL, 
	follows TEXT NOT NULL, 
	exposed BOOLEAN NOT NULL, 
	ordered BOOLEAN NOT NULL, 
	UNIQUE (name)
);
INSERT INTO "widgets" VALUES(1,'done','{"kind": "markdown", "props": {"title": "", "text": "Copied."}}','',0,0);
CREATE INDEX audit_by_ref ON audit (ref, kind, outcome);
CREATE INDEX audit_by_grant ON audit (grant);
CREATE INDEX audit_by_session ON audit (session);
CREATE INDEX audit_by_tool ON audit (tool, time);
CREATE INDEX events_by_ref ON events (ref);
CREATE INDEX events_by_session ON events (session, id);
CREATE INDEX ix_script_runs_app ON script_runs (app);
CREATE INDEX grants_by_tool ON grants (tool);
CREATE INDEX tallies_by_key ON tallies ("key", until);
CREATE INDEX approvals_by_call ON approvals (call_hash);
CREATE INDEX macro_calls_by_session ON macro_calls (session, place);
CREATE INDEX macro_calls_by_trail ON macro_calls (trail);
CREATE INDEX memory_nodes_by_event ON memory_nodes (event) WHERE event IS NOT NULL;
CREATE INDEX memory_nodes_by_time ON memory_nodes (time);
CREATE INDEX memory_nodes_by_session ON memory_nodes (session) WHERE session IS NOT NULL;
CREATE INDEX memory_nodes_by_kind ON memory_nodes (kind, id);
CREATE INDEX memory_nodes_by_slot ON memory_nodes (slot) WHERE slot IS NOT NULL;
CREATE INDEX memory_nodes_by_thread ON memory_nodes (thread) WHERE thread IS NOT NULL;
CREATE INDEX memory_edges_by_target ON memory_edges (target, kind, source);
CREATE INDEX memory_changes_by_session ON memory_changes (session) WHERE session IS NOT NULL;
CREATE INDEX spend_by_session ON spend (session);
CREATE INDEX recipe_runs_by_status ON recipe_runs (status);
CREATE INDEX recipe_exposures_by_run ON recipe_exposures (run);
CREATE INDEX undo_steps_by_workspace ON undo_steps (workspace, id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('vault',1);
INSERT INTO "sqlite_sequence" VALUES('events',23);
INSERT INTO "sqlite_sequence" VALUES('undo_steps',8);
INSERT INTO "sqlite_sequence" VALUES('widgets',1);
INSERT INTO "sqlite_sequence" VALUES('memory_nodes',34);
INSERT INTO "sqlite_sequence" VALUES('memory_changes',77);
COMMIT;
