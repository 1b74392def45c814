from prviz.app.command import main

main()
